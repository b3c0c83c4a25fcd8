check_LIBRARIES += test/support/libsupport.a
test_support_libsupport_a_SOURCES = \
  test/support/arrays.cpp \
  test/support/arrays.hpp \
  test/support/files.cpp \
  test/support/files.hpp \
  test/support/folder_writer.cpp \
  test/support/folder_writer.hpp \
  test/support/gpu.hpp \
  test/support/json.cpp \
  test/support/json.hpp \
  test/support/main.cpp \
  test/support/process.cpp \
  test/support/process.hpp \
  test/support/reference.cpp \
  test/support/reference.hpp \
  test/support/skip.hpp
EXTRA_DIST += test/support/pytest_tap.py test/support/run-suite

# These loop over whole tensors.
test/support/arrays.o test/support/folder_writer.o test/support/reference.o: OPTIMIZE = -O1

# Compiled in, so that a test program also runs by itself.
support_defines = -DTERCET_SOURCE_DIR='"$(abs_top_srcdir)"' \
  -DTERCET_BUILD_DIR='"$(abs_top_builddir)"' -DTERCET_LAUNCHER='"$(MPIEXEC) $(MPIEXEC_FLAGS)"'
test/support/files.o test/support/process.o: DEFS += $(support_defines)

check_PROGRAMS += test/support/harness.test
TESTS += test/support/harness.test
test_support_harness_test_SOURCES = test/support/harness_test.cpp
test_support_harness_test_LDADD = test/support/libsupport.a

check_PROGRAMS += test/support/write-synthetic
test_support_write_synthetic_SOURCES = test/support/write_synthetic.cpp
test_support_write_synthetic_LDADD = $(TEST_LIBS)

# Boost.Test 1.74 reads a flag of its own before setting it. This file is Boost.Test's code.
test/support/main.o: CXXFLAGS += $(if $(SANITIZER_FLAGS),-fno-sanitize=bool)
