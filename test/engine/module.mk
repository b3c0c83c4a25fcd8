check_PROGRAMS += test/engine/engine.mpitest
TESTS += test/engine/engine.mpitest
test_engine_engine_mpitest_SOURCES = \
  test/engine/distribution.cpp \
  test/engine/energy.cpp \
  test/engine/fixture.cpp \
  test/engine/fixture.hpp \
  test/engine/fragments.cpp \
  test/engine/invariance.cpp \
  test/engine/methods.cpp \
  test/engine/mixed.cpp \
  test/engine/tensors.cpp \
  test/engine/tensors.hpp
test_engine_engine_mpitest_LDADD = $(TEST_LIBS)
test/engine/engine.log: RANK_CASES = *rank*,*slices_move*
