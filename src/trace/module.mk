libcore_a_SOURCES += \
  src/trace/range.hpp

if WITH_NVTX
libcore_a_SOURCES += \
  src/trace/nvtx.cpp
else
libcore_a_SOURCES += \
  src/trace/no_nvtx.cpp
endif
