check_PROGRAMS += test/api/alone.test test/api/ranks.mpitest
TESTS += test/api/alone.test test/api/ranks.mpitest test/api/test_installed.py
TESTS += test/api/test_configure.py
EXTRA_DIST += test/api/test_configure.py test/api/test_installed.py test/api/whole_module.f90

test_api_alone_test_SOURCES = \
  test/api/c_interface.cpp \
  test/api/c_job.hpp \
  test/api/cpp_interface.cpp \
  test/api/fit.cpp \
  test/api/gpu_arrays.cpp \
  test/api/held_input.hpp \
  test/api/open_shells.cpp
test_api_alone_test_LDADD = $(TEST_LIBS)

test_api_ranks_mpitest_SOURCES = test/api/contexts.cpp test/api/ranks.cpp
test_api_ranks_mpitest_LDADD = $(TEST_LIBS)
test/api/ranks.log: RANK_CASES = *
