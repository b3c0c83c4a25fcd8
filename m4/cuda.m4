# TERCET_ROOT_FLAGS(ROOT, PREFIX) sets PREFIX_CPPFLAGS and PREFIX_LIBS to search ROOT, at run time too.
AC_DEFUN([TERCET_ROOT_FLAGS], [
  $2_CPPFLAGS= $2_LIBS=
  AS_CASE([$1], ["" | /usr], [], [
    $2_CPPFLAGS="-isystem $1/include"
    for folder in "$1/lib" "$1/lib64"; do
      AS_IF([test -d "$folder"], [$2_LIBS="-L$folder -Wl,-rpath,$folder"])
    done
  ])
])

# TERCET_CUDA_ARCHITECTURES sets CUDA_ARCH_FLAGS. Machine code also runs on the later minor versions
# of its family, so the default is the first of each family. The last one's PTX serves newer cards.
AC_DEFUN([TERCET_CUDA_ARCHITECTURES], [
  AS_IF([test -z "$with_cuda_arch"],
    [with_cuda_arch=$("$NVCC" --list-gpu-code | sed -n 's/^sm_\([[0-9]]*\)$/\1/p' | sort -n |
       $AWK '{ arch = $NF + 0 } arch >= 70 && !seen[[int(arch / 10)]]++')])
  cuda_archs=$(echo $with_cuda_arch | sed 's/sm_//g; s/[[,;]]/ /g')
  CUDA_ARCH_FLAGS=-Wno-deprecated-gpu-targets
  for arch in $cuda_archs; do
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=compute_$arch"
])

# TERCET_CUDA_TOOLKIT sets cuda_root, cuda_version, CUDA_CPPFLAGS and CUDA_LIBS. The nvcc of NVIDIA's
# HPC SDK is a wrapper, so it is asked for its root; Debian's names none. That SDK keeps cuBLAS apart.
AC_DEFUN([TERCET_CUDA_TOOLKIT], [
  cuda_root=$("$NVCC" --dryrun -c conftest.cu 2>&1 | sed -n 's/^#\$ TOP=//p')
  cuda_root=$(readlink -f "${cuda_root:-$(dirname "$(readlink -f "$(command -v "$NVCC")")")/..}")
  cuda_version=$("$NVCC" --version | sed -n 's/.*release \([[0-9.]]*\).*/\1/p')
  cublas_root=
  for root in "$cuda_root/../../math_libs" "$cuda_root/../../math_libs/$cuda_version"; do
    AS_IF([test -f "$root/include/cublas_v2.h"], [cublas_root=$(readlink -f "$root")])
  done
  TERCET_ROOT_FLAGS([$cuda_root], [CUDA])
  TERCET_ROOT_FLAGS([$cublas_root], [CUBLAS])
  CUDA_CPPFLAGS="$CUDA_CPPFLAGS${cublas_root:+ $CUBLAS_CPPFLAGS}"
  CUDA_LIBS="$CUDA_LIBS $CUBLAS_LIBS -lcudart_static -ldl -lrt -lpthread"
])

# TERCET_CUDA sets NVCC, CUDA_CPPFLAGS, CUDA_LIBS and the conditional WITH_CUDA. The runtime is linked
# statically and opens the driver on first use, so the programs also start on a node without one.
# cuBLAS is loaded when a GPU is opened, so CUDA_LIBS has only its run path.
AC_DEFUN([TERCET_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [the CUDA toolkit @<:@default: if found@:>@])],
    [], [with_cuda=check])
  AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
      [GPU architectures, such as 80,90 @<:@default: 75 and later@:>@])])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags, such as -ccbin=g++-12])

  AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes | check], [AC_PATH_PROG([NVCC], [nvcc], [],
                      [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])

  have_cuda=no cuda_problem="nvcc was not found"
  AS_IF([test -n "$NVCC"], [
    echo '__global__ void kernel() {}' >conftest.cu
    TERCET_CUDA_TOOLKIT
    TERCET_CUDA_ARCHITECTURES
    AC_MSG_CHECKING([whether CUDA $cuda_version works])
    AS_IF([! "$NVCC" -std=c++20 $CUDA_ARCH_FLAGS $NVCCFLAGS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
      [cuda_problem="$NVCC does not compile C++20 for $cuda_archs"],
      [TERCET_TRY_LINK([$CUDA_CPPFLAGS], [-lcublas -lcublasLt $CUDA_LIBS], [
#include <cublas_v2.h>
#include <cuda_runtime_api.h>], [cublasCreate(0); cudaFree(0);],
        [have_cuda=yes], [cuda_problem="cuBLAS or the CUDA runtime of $NVCC does not link"])])
    rm -f conftest.cu conftest.o
    AC_MSG_RESULT([$have_cuda])
  ])

  AS_IF([test $have_cuda = yes], [
    cuda_summary="$cuda_version, sm_$(echo $cuda_archs | sed 's/ / sm_/g') and PTX"
    AC_DEFINE([TERCET_WITH_CUDA], [1], [The CUDA back end is compiled in.])
    AC_DEFINE_UNQUOTED([TERCET_CUDA_DESCRIPTION], ["$cuda_summary"], [Its toolkit and targets.])
  ], [
    # Whoever has an nvcc expects a GPU build, and pip does not show the summary.
    AS_CASE([$with_cuda:$NVCC], [no:], [cuda_summary=no], [check:], [cuda_summary="no: $cuda_problem"],
      [AC_MSG_ERROR([$cuda_problem (see config.log); give --with-cuda=DIR of CUDA 12 or later,
--with-cuda-arch=LIST, NVCCFLAGS=-ccbin=COMPILER, or --without-cuda])])
    CUDA_CPPFLAGS= CUDA_LIBS=
  ])
  AM_CONDITIONAL([WITH_CUDA], [test $have_cuda = yes])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([CUDA_ARCH_FLAGS])
])

# TERCET_NCCL sets NCCL_CPPFLAGS, NCCL_LIBS and the conditional WITH_NCCL.
AC_DEFUN([TERCET_NCCL], [
  AC_ARG_WITH([nccl],
    [AS_HELP_STRING([--with-nccl@<:@=DIR@:>@], [NCCL 2.14 or later @<:@default: if found@:>@])],
    [], [with_nccl=check])
  have_nccl=no
  AS_IF([test $have_cuda = yes && test "$with_nccl" != no], [
    AS_CASE([$with_nccl], [yes | check], [nccl_root=$NCCL_HOME], [nccl_root=$with_nccl])
    sdk_nccl=$cuda_root/../../comm_libs/$cuda_version/nccl
    AS_IF([test -z "$nccl_root" && test -d "$sdk_nccl"], [nccl_root=$(readlink -f "$sdk_nccl")])
    TERCET_ROOT_FLAGS([$nccl_root], [NCCL])
    NCCL_LIBS="$NCCL_LIBS -lnccl"
    AC_MSG_CHECKING([for NCCL])
    TERCET_TRY_LINK([$NCCL_CPPFLAGS $CUDA_CPPFLAGS], [$NCCL_LIBS $CUDA_LIBS], [#include <nccl.h>],
      [ncclCommFinalize(0);], [have_nccl=yes])
    AC_MSG_RESULT([$have_nccl])
  ])
  AS_IF([test $have_nccl = yes], [
    nccl_summary="yes${nccl_root:+, in $nccl_root}"
    AC_DEFINE([TERCET_WITH_NCCL], [1], [The NCCL transport is compiled in.])
  ], [
    AS_CASE([$with_nccl], [no | check], [],
      [AC_MSG_ERROR([NCCL 2.14 or later, or the CUDA that it needs, was not found; give
--with-nccl=DIR and --with-cuda=DIR, or --without-nccl])])
    nccl_summary=no NCCL_CPPFLAGS= NCCL_LIBS=
  ])
  AM_CONDITIONAL([WITH_NCCL], [test $have_nccl = yes])
  AC_SUBST([NCCL_CPPFLAGS])
  AC_SUBST([NCCL_LIBS])
])

# TERCET_NVTX sets NVTX_CPPFLAGS and the conditional WITH_NVTX. NVTX is only headers, so a build
# without CUDA uses them too where they are found.
AC_DEFUN([TERCET_NVTX], [
  AC_MSG_CHECKING([for NVTX 3])
  have_nvtx=no
  for root in "" "$cuda_root" "$CUDA_HOME" /usr/local/cuda; do
    TERCET_ROOT_FLAGS([$root], [NVTX])
    TERCET_TRY_LINK([$NVTX_CPPFLAGS], [-ldl], [#include <nvtx3/nvToolsExt.h>], [nvtxRangePop();],
      [have_nvtx=yes; break], [NVTX_CPPFLAGS=])
  done
  AC_MSG_RESULT([$have_nvtx])
  AS_IF([test $have_nvtx = yes], [AC_DEFINE([TERCET_WITH_NVTX], [1], [NVTX ranges are compiled in.])])
  AM_CONDITIONAL([WITH_NVTX], [test $have_nvtx = yes])
  AC_SUBST([NVTX_CPPFLAGS])
])
