libcore_a_SOURCES += \
  src/profile/range.hpp

if WITH_NVTX
libcore_a_SOURCES += \
  src/profile/nvtx.cpp
else
libcore_a_SOURCES += \
  src/profile/no_nvtx.cpp
endif
