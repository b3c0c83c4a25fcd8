libcore_a_SOURCES += \
  src/solver/ccsd.cpp \
  src/solver/ccsd.hpp \
  src/solver/ccsd_plan.cpp \
  src/solver/ccsd_plan.hpp \
  src/solver/computed.cpp \
  src/solver/computed.hpp \
  src/solver/diis.cpp \
  src/solver/diis.hpp \
  src/solver/fixed_point.cpp \
  src/solver/fixed_point.hpp \
  src/solver/intermediates.cpp \
  src/solver/intermediates.hpp \
  src/solver/iteration_plan.cpp \
  src/solver/iteration_plan.hpp \
  src/solver/lambda.cpp \
  src/solver/lambda.hpp \
  src/solver/lambda_plan.cpp \
  src/solver/lambda_plan.hpp \
  src/solver/planning.cpp \
  src/solver/planning.hpp \
  src/solver/residuals.cpp \
  src/solver/residuals.hpp \
  src/solver/steering.hpp \
  src/solver/vertex_integrals.cpp \
  src/solver/vertex_integrals.hpp \
  src/solver/workspace.cpp \
  src/solver/workspace.hpp
