check_PROGRAMS += test/checkpoint/checkpoint.test
TESTS += test/checkpoint/checkpoint.test
test_checkpoint_checkpoint_test_SOURCES = \
  test/checkpoint/bytes.hpp \
  test/checkpoint/checkpointer_test.cpp \
  test/checkpoint/examples.hpp \
  test/checkpoint/format_test.cpp
test_checkpoint_checkpoint_test_LDADD = $(TEST_LIBS)
