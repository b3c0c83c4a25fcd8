check_PROGRAMS += test/nvtx/ranges.test
TESTS += test/nvtx/ranges.test
test_nvtx_ranges_test_SOURCES = test/nvtx/ranges.cpp
test_nvtx_ranges_test_LDADD = test/support/libsupport.a

if WITH_NVTX
check_PROGRAMS += test/nvtx/recorder.so
test_nvtx_recorder_so_SOURCES = test/nvtx/recorder.cpp
test_nvtx_recorder_so_LDFLAGS = -shared
endif
