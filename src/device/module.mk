libcore_a_SOURCES += \
  src/device/buffer.hpp \
  src/device/device.hpp \
  src/device/operations.cpp \
  src/device/operations.hpp \
  src/device/profile.hpp \
  src/device/profiles.hpp
