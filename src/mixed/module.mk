libcore_a_SOURCES += \
  src/mixed/sample.cpp \
  src/mixed/sample.hpp \
  src/mixed/scaling.cpp \
  src/mixed/scaling.hpp
