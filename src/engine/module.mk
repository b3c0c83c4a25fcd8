libcore_a_SOURCES += \
  src/engine/ccsd_step.cpp \
  src/engine/ccsd_step.hpp \
  src/engine/engine.cpp \
  src/engine/engine.hpp \
  src/engine/forecast.cpp \
  src/engine/forecast.hpp \
  src/engine/iterations.cpp \
  src/engine/iterations.hpp \
  src/engine/lambda_step.cpp \
  src/engine/lambda_step.hpp \
  src/engine/methods.cpp \
  src/engine/methods.hpp \
  src/engine/prelude.cpp \
  src/engine/prelude.hpp \
  src/engine/reporting.cpp \
  src/engine/reporting.hpp \
  src/engine/results.cpp \
  src/engine/results.hpp \
  src/engine/run.cpp \
  src/engine/run.hpp \
  src/engine/schemes.cpp \
  src/engine/schemes.hpp \
  src/engine/supervisor.cpp \
  src/engine/supervisor.hpp \
  src/engine/sweep.cpp \
  src/engine/sweep.hpp
