libcore_a_SOURCES += \
  src/comm/communicator.cpp \
  src/comm/communicator.hpp \
  src/comm/postbox.cpp \
  src/comm/postbox.hpp
