libcore_a_SOURCES += \
  src/plan/task.hpp
