# Each folder lists its files in a module.mk, by adding to the variables declared here.

# Every file sees config.h, so that a new configuration rebuilds them all.
AM_CPPFLAGS = -include config.h -I. -I$(srcdir)/src -I$(srcdir)/include -I$(srcdir)/test \
  $(MPI_CPPFLAGS) $(YAML_CFLAGS) $(FMT_CFLAGS) $(NCCL_CPPFLAGS) $(CUDA_CPPFLAGS) $(NVTX_CPPFLAGS)

# No -march: the kernels choose their instructions at run time. ISO mode alone may forbid FMA.
OPTIMIZE = -O3
AM_CXXFLAGS = -std=c++20 $(OPTIMIZE) -ffp-contract=fast $(OPENMP_CXXFLAGS) -fPIC \
  -fvisibility=hidden -fvisibility-inlines-hidden $(WARNINGS) $(WERROR) $(SANITIZER_FLAGS)

# These are slow to compile and spend no time running.
src/cli/%.o bench/%_command.o bench/job_flags.o: OPTIMIZE = -O1
test/%.o: OPTIMIZE = -O0

# Never with assertions, so that the kernels that are tested are those that are released.
AM_NVCCFLAGS = -std=c++20 -O3 -DNDEBUG -lineinfo --expt-relaxed-constexpr --threads=0 \
  $(CUDA_ARCH_FLAGS) -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra \
  $(if $(WERROR),--Werror=all-warnings)

SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_NVCCFLAGS) \
	  $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.cu.d) -c -o $@ $<
cuda_dependencies = $(wildcard $(libcore_a_OBJECTS:.o=.cu.d))
-include $(cuda_dependencies)

# All of src but the command line. Whatever links libcore.a also links CORE_LIBS.
ARFLAGS = cr
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
CORE_LIBS = $(YAML_LIBS) $(FMT_LIBS) $(BLAS_LIBS) $(NCCL_LIBS) $(CUDA_LIBS) -ldl

bin_PROGRAMS =
check_LIBRARIES =
check_PROGRAMS =
check_DATA =
dist_doc_DATA = LICENSE
pkginclude_HEADERS = include/tercet/error.hpp include/tercet/options.hpp include/tercet/report.hpp
TESTS =
EXTRA_DIST = CITATION.cff .ci/run .clang-format .clang-tidy ruff.toml \
  tools/check tools/gpu-check tools/lint tools/requirements.txt tools/run tools/setup.sh tools/share-gpu
EXTRA_DIST += environment.yml tools/build-wheel tools/check-release tools/in-one-unit
EXTRA_DIST += tools/gpu_check/__init__.py tools/gpu_check/benchmarks.py tools/gpu_check/checks.py \
  tools/gpu_check/stages.py
CLEANFILES = $(cuda_dependencies)

# A folder includes only from those before it; tools/lint sees to that.
include src/base/module.mk
include src/trace/module.mk
include src/comm/module.mk
include src/host/module.mk
include src/device/module.mk
include src/method/module.mk
include src/input/module.mk
include src/schema/module.mk
include src/plan/module.mk
include src/passes/module.mk
include src/backend/module.mk
include src/checks/module.mk
include src/transport/module.mk
include src/slices/module.mk
include src/context/module.mk
include src/tensor/module.mk
include src/theory/module.mk
include src/solver/module.mk
include src/mixed/module.mk
include src/checkpoint/module.mk
include src/engine/module.mk
include src/api/module.mk
include src/cli/module.mk
include python/module.mk
include bench/module.mk
include docs/module.mk
include examples/module.mk
include test/module.mk
if UNITY
include tools/unity.mk
endif

# A tarball gets Autoconf's script in place of a clone's stand-in.
dist-hook:
	rm -f $(distdir)/configure
	cp $(srcdir)/$(CONFIGURE_SCRIPT) $(distdir)/configure

.PHONY: print-tidy-flags
print-tidy-flags:
	@printf '%s\n' -std=c++20 $(OPENMP_CXXFLAGS) -Wall -Wextra $(AM_CPPFLAGS) $(CPPFLAGS) \
	  $(support_defines)
