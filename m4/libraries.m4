# TERCET_PACKAGE(PREFIX, PKG-CONFIG-NAME, DEBIAN-PACKAGE) sets PREFIX_CFLAGS and PREFIX_LIBS.
AC_DEFUN([TERCET_PACKAGE], [
  PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([pkg-config does not find $2; install it (Debian: $3), or set PKG_CONFIG_PATH])])
])

# TERCET_HEADER(HEADER, DEBIAN-PACKAGE) does not compile the header, which would take seconds.
AC_DEFUN([TERCET_HEADER], [
  AC_MSG_CHECKING([for $1])
  TERCET_TRY_LINK([], [], [
#if !__has_include(<$1>)
#error
#endif], [],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$1 is missing; install it (Debian: $2), or set CPPFLAGS=-IDIR])])
])

# TERCET_BLAS sets BLAS_LIBS to a library with the Fortran interface and 32-bit integers.
AC_DEFUN([TERCET_BLAS], [
  AC_ARG_WITH([blas],
    [AS_HELP_STRING([--with-blas=LIBS],
      [BLAS, as a name (blis) or as linker flags @<:@default: OpenBLAS, else any@:>@])],
    [], [with_blas=yes])
  AS_CASE([$with_blas],
    [no], [AC_MSG_ERROR([tercet needs BLAS])],
    [yes], [set -- -lopenblas "" -lflexiblas -lblis -lmkl_rt -lblas],
    [-* | */*], [set -- "$with_blas"],
    [set -- "-l$with_blas"])
  AC_MSG_CHECKING([for BLAS])
  have_blas=no
  for BLAS_LIBS; do
    TERCET_TRY_LINK([], [$BLAS_LIBS $OPENMP_CXXFLAGS],
      [extern "C" void dgemm_(), sgemm_();], [dgemm_(); sgemm_();], [have_blas=yes; break])
  done
  AC_MSG_RESULT([$have_blas])
  AS_IF([test $have_blas = no],
    [AC_MSG_ERROR([no BLAS links; install one (Debian: libopenblas-dev), or give --with-blas=LIBS])])
  AC_SUBST([BLAS_LIBS])
])
