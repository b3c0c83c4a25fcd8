libcore_a_SOURCES += \
  src/engine/engine.hpp \
  src/engine/forecast.hpp
