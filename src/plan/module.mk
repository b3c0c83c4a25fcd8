libcore_a_SOURCES += \
  src/plan/cost.cpp \
  src/plan/cost.hpp \
  src/plan/distribution.cpp \
  src/plan/distribution.hpp \
  src/plan/layout.cpp \
  src/plan/layout.hpp \
  src/plan/machine.hpp \
  src/plan/offsets.cpp \
  src/plan/offsets.hpp \
  src/plan/plan.cpp \
  src/plan/plan.hpp \
  src/plan/planner.cpp \
  src/plan/planner.hpp \
  src/plan/schedule.cpp \
  src/plan/schedule.hpp \
  src/plan/simulation.cpp \
  src/plan/simulation.hpp \
  src/plan/slot_cache.cpp \
  src/plan/slot_cache.hpp \
  src/plan/step.hpp \
  src/plan/sum_places.cpp \
  src/plan/sum_places.hpp \
  src/plan/task.hpp \
  src/plan/task_order.cpp \
  src/plan/task_order.hpp \
  src/plan/task_set.cpp \
  src/plan/task_set.hpp
