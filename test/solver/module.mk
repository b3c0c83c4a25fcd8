check_PROGRAMS += test/solver/solver.mpitest
TESTS += test/solver/solver.mpitest
test_solver_solver_mpitest_SOURCES = \
  test/engine/fixture.cpp \
  test/solver/ccsd.cpp \
  test/solver/derivatives.cpp \
  test/solver/determinants.cpp \
  test/solver/determinants.hpp \
  test/solver/problem.hpp
test_solver_solver_mpitest_LDADD = $(TEST_LIBS)

check_PROGRAMS += test/solver/command.test
TESTS += test/solver/command.test
test_solver_command_test_SOURCES = test/solver/command.cpp
test_solver_command_test_LDADD = $(TEST_LIBS)
