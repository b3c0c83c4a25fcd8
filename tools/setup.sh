# shellcheck shell=bash
# The set-up that tools/run, tools/check and tools/lint share. It installs only what is missing, so
# it needs no network where nothing is. Its messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${TERCET_BUILD_DIR:-$root/build}")
jobs=${TERCET_JOBS:-$(env -u OMP_NUM_THREADS nproc)}
missing=()

has_command() { command -v "$1" >/dev/null; }
has_package() { pkg-config --exists "$1" 2>/dev/null; }
has_module() { python3 -c "import $1" 2>/dev/null; }

has_mpi() {
  [[ -n ${MPICXX:-}${CRAYPE_VERSION:-} || ${TERCET_CONFIGURE_FLAGS:-} == *MPICXX=* ]] ||
    mpicxx -E -x c++ - <<<'#include <mpi.h>' &>/dev/null
}

has_header() {
  # shellcheck disable=SC2086 # The flags are several words.
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | c++ ${CPPFLAGS:-} -E -x c++ - &>/dev/null
}

has_blas() {
  [[ ${TERCET_CONFIGURE_FLAGS:-} == *--with-blas* || -n ${CRAYPE_VERSION:-} ]] && return
  local name
  for name in openblas flexiblas blis mkl_rt; do
    # shellcheck disable=SC2086 # The flags are several words.
    c++ ${LDFLAGS:-} -x c++ - -l$name -o /dev/null <<<'int main() {}' 2>/dev/null && return
  done
  return 1
}

# want PACKAGES PROBE...: notes Debian packages for install_missing unless the probe succeeds.
want() {
  local packages
  read -ra packages <<<"$1"
  "${@:2}" || missing+=("${packages[@]}")
}

# Installs what `want` has noted, or lists it and fails.
install_missing() {
  local packages=("${missing[@]}") apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  missing=()
  ((${#packages[@]} > 0)) || return 0
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  if has_command apt-get && has_command "${apt[0]}"; then
    echo "Installing ${packages[*]}" >&2
    "${apt[@]}" -o Acquire::Retries=0 -o Acquire::http::Timeout=10 update >&2 || true
    "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 && return
  fi
  echo "Missing, by their names in Debian: ${packages[*]}" >&2
  echo "Without apt or root, conda provides what a build needs:" >&2
  echo "  conda env create -f $root/environment.yml && conda activate tercet" >&2
  return 1
}

want_build_tools() {
  want g++ has_command c++
  want make has_command make
  want autoconf has_command autoconf
  want automake has_command automake
  want pkg-config has_command pkg-config
  want "mpich libmpich-dev" has_mpi
  want libopenblas-dev has_blas
  want libyaml-cpp-dev has_package yaml-cpp
  want libfmt-dev has_package fmt
  want libcli11-dev has_header CLI/CLI.hpp
  want nlohmann-json3-dev has_header nlohmann/json.hpp
}

want_test_tools() {
  want_build_tools
  want libboost-test-dev has_header boost/test/included/unit_test.hpp
}

# Sets PYTHON to an interpreter with tools/requirements.txt, unless it is set. Where those cannot be
# had, it fails and leaves the system's interpreter.
find_python() {
  [[ -z ${PYTHON:-} ]] || return 0
  local venv=$build/venv requirements=$root/tools/requirements.txt
  PYTHON=python3
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    want python3-venv has_module ensurepip
    install_missing || return
    echo "Installing Python's test tools in $venv" >&2
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv" >&2 || return
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --retries 1 \
      -r "$requirements" >&2 || return
    cp "$requirements" "$venv/requirements.txt"
  fi
  PYTHON=$venv/bin/python
}

# Adds pyscf-forge's LNO to the environment that find_python has made, if it has made one. The whole
# package has no wheel and takes minutes to build; this part is Python and one C file.
add_lno() (
  [[ $PYTHON == "$build/venv/bin/python" ]] || return 0
  pyscf=$(echo "$build"/venv/lib/python*/site-packages/pyscf)
  [[ ! -d $pyscf/lno ]] || return 0
  echo "Installing pyscf-forge's LNO in $build/venv" >&2
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder" &&
    "$PYTHON" -m pip download --quiet --disable-pip-version-check --retries 1 --no-deps \
      --no-build-isolation pyscf-forge==1.1.1 >&2 &&
    tar -xf ./*.tar.gz --strip-components=2 &&
    cc -O2 -shared -fPIC -fopenmp -I"$pyscf/lib" lib/lno/ccsd_t.c -L"$pyscf/lib" -lcc \
      -Wl,-rpath,\$ORIGIN -o "$pyscf/lib/liblno.so" &&
    mv lno "$pyscf"
)

# Configures the build folder if it is new, or if TERCET_CONFIGURE_FLAGS is set and has changed.
configure_build() {
  local stamp=$build/configure-flags flags
  if [[ -f $build/Makefile ]]; then
    [[ -v TERCET_CONFIGURE_FLAGS && $TERCET_CONFIGURE_FLAGS != "$(cat "$stamp" 2>/dev/null)" ]] || return 0
  fi
  mkdir -p "$build"
  mapfile -t flags < <(xargs -r printf '%s\n' <<<"${TERCET_CONFIGURE_FLAGS:-}")
  # By a relative path, since make cannot take a space in the checkout's own.
  (cd "$build" && "$(realpath --relative-to=. "$root")/configure" --quiet "${flags[@]}" >&2)
  echo "${TERCET_CONFIGURE_FLAGS:-}" >"$stamp"
  # While it is older than Automake's stamp, make starts the test programs last, the longest too.
  touch "$build/config.h"
}

build_targets() { make --no-print-directory -C "$build" -j "$jobs" "$@" >&2; }
