# TERCET_MPI_COMPILER makes CXX an MPI wrapper. It goes before AC_PROG_CXX.
AC_DEFUN([TERCET_MPI_COMPILER], [
  AC_ARG_VAR([MPICXX], [MPI's C++ wrapper, which takes the place of CXX])
  AC_ARG_VAR([MPIEXEC], [MPI's launcher, for the tests])
  AS_IF([test -z "$MPICXX"], [
    AS_CASE([/$CXX], [*/mpi* | */CC], [MPICXX=$CXX])
    # On a Cray, CC is the wrapper even where a stray mpicxx exists.
    AS_IF([test -n "$CRAYPE_VERSION"], [AC_CHECK_PROGS([MPICXX], [CC])])
    AC_CHECK_PROGS([MPICXX], [mpicxx mpic++ mpicxx.mpich mpicxx.openmpi mpiicpx CC])
  ])
  CXX=${MPICXX:-$CXX}
])

# TERCET_MPI_TOOL(VARIABLE, NAMES) prefers the wrapper's own folder. Debian keeps several MPIs in
# one, and tells them apart by a suffix.
AC_DEFUN([TERCET_MPI_TOOL], [
  AC_PATH_PROGS([$1], [m4_map_args_w([$2], [], [.$mpi_family ])], [], [$mpi_folder])
  AC_PATH_PROGS([$1], [$2], [], [$mpi_folder$PATH_SEPARATOR$PATH])
])

# TERCET_MPI sets MPI_CPPFLAGS (for nvcc and clang-tidy), MPICC, MPIFC, MPIEXEC and MPIEXEC_FLAGS.
AC_DEFUN([TERCET_MPI], [
  AC_DEFINE([MPICH_SKIP_MPICXX], [1], [Leave out MPI's withdrawn C++ bindings.])
  AC_DEFINE([OMPI_SKIP_MPICXX], [1], [Leave out MPI's withdrawn C++ bindings.])
  AC_MSG_CHECKING([whether $CXX links MPI])
  TERCET_TRY_LINK([], [], [#include <mpi.h>], [MPI_Init(0, 0);],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([MPI is missing; install it (Debian: mpich libmpich-dev), or set MPICXX])])

  mpi_family=mpich
  TERCET_TRY_LINK([], [], [#include <mpi.h>], [return OPEN_MPI;], [mpi_family=openmpi])

  mpi_include=$(echo '#include <mpi.h>' | $CXX $CPPFLAGS -E -x c++ - 2>/dev/null |
    sed -n 's|^# .* "\(.*\)/mpi\.h".*|\1|p' | sed 1q)
  AS_CASE([$mpi_include], ["" | /usr/include], [], [MPI_CPPFLAGS="-isystem $mpi_include"])
  AC_SUBST([MPI_CPPFLAGS])

  AC_MSG_CHECKING([for MPIX_Query_cuda_support])
  mpi_query=no
  TERCET_TRY_LINK([], [], [#include <mpi.h>], [MPIX_Query_cuda_support();], [mpi_query=mpi.h],
    [TERCET_TRY_LINK([], [], [
#include <mpi.h>
#include <mpi-ext.h>], [MPIX_Query_cuda_support();], [mpi_query=mpi-ext.h])])
  AC_MSG_RESULT([$mpi_query])
  AS_IF([test $mpi_query != no],
    [AC_DEFINE([TERCET_HAVE_MPIX_QUERY_CUDA], [1], [MPI has MPIX_Query_cuda_support.])])
  AS_IF([test $mpi_query = mpi-ext.h],
    [AC_DEFINE([TERCET_HAVE_MPI_EXT_H], [1], [It is declared in <mpi-ext.h>.])])

  mpi_folder=$(dirname "$(command -v "${CXX%% *}")")
  TERCET_MPI_TOOL([MPICC], [mpicc])
  TERCET_MPI_TOOL([MPIFC], [mpifort mpif90])
  TERCET_MPI_TOOL([MPIEXEC], [mpiexec mpirun srun])
  # Tests start more ranks than there are cores, and in a container they run as root.
  AS_CASE([$mpi_family:$MPIEXEC], [*srun*], [], [openmpi:*],
    [MPIEXEC_FLAGS="--oversubscribe --bind-to none --allow-run-as-root"])
  AC_SUBST([MPIEXEC_FLAGS])
  AC_SUBST([MPI_FAMILY], [$mpi_family])
])
