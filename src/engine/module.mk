libcore_a_SOURCES += \
  src/engine/engine.cpp \
  src/engine/engine.hpp \
  src/engine/forecast.cpp \
  src/engine/forecast.hpp \
  src/engine/hardware.cpp \
  src/engine/hardware.hpp \
  src/engine/orbital_input.cpp \
  src/engine/orbital_input.hpp \
  src/engine/pass.cpp \
  src/engine/pass.hpp \
  src/engine/problem_setup.cpp \
  src/engine/problem_setup.hpp \
  src/engine/reporting.cpp \
  src/engine/reporting.hpp \
  src/engine/results.cpp \
  src/engine/results.hpp \
  src/engine/supervisor.cpp \
  src/engine/supervisor.hpp
