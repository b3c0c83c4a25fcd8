libcore_a_SOURCES += \
  src/host/cgroup.cpp \
  src/host/cgroup.hpp \
  src/host/memory.cpp \
  src/host/memory.hpp \
  src/host/threads.cpp \
  src/host/threads.hpp
