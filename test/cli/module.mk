check_PROGRAMS += test/cli/cli.test
TESTS += test/cli/cli.test test/cli/manual.sh
EXTRA_DIST += test/cli/manual.sh
test_cli_cli_test_SOURCES = \
  test/cli/atrip_test.cpp \
  test/cli/checks.hpp \
  test/cli/errors_test.cpp \
  test/cli/run_test.cpp \
  test/cli/values_test.cpp
test_cli_cli_test_LDADD = libcli.a $(TEST_LIBS)
