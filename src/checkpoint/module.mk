libcore_a_SOURCES += \
  src/checkpoint/atomic_file.cpp \
  src/checkpoint/atomic_file.hpp \
  src/checkpoint/checkpointer.cpp \
  src/checkpoint/checkpointer.hpp \
  src/checkpoint/descriptor.hpp \
  src/checkpoint/file_lock.cpp \
  src/checkpoint/file_lock.hpp \
  src/checkpoint/format.cpp \
  src/checkpoint/format.hpp \
  src/checkpoint/ledger.hpp \
  src/checkpoint/placement.cpp \
  src/checkpoint/placement.hpp \
  src/checkpoint/slot.cpp \
  src/checkpoint/slot.hpp
