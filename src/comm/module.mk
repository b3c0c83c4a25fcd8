libcore_a_SOURCES += \
  src/comm/communicator.hpp
