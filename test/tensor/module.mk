check_PROGRAMS += test/tensor/tensor.mpitest
TESTS += test/tensor/tensor.mpitest
test_tensor_tensor_mpitest_SOURCES = \
  test/engine/fixture.cpp \
  test/tensor/contractions.cpp \
  test/tensor/products.cpp
test_tensor_tensor_mpitest_LDADD = $(TEST_LIBS)
test/tensor/tensor.log: RANK_CASES = *
