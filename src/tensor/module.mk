libcore_a_SOURCES += \
  src/tensor/adjoint.cpp \
  src/tensor/adjoint.hpp \
  src/tensor/arrangement.cpp \
  src/tensor/arrangement.hpp \
  src/tensor/contraction.cpp \
  src/tensor/contraction.hpp \
  src/tensor/executor.cpp \
  src/tensor/executor.hpp \
  src/tensor/increments.cpp \
  src/tensor/increments.hpp \
  src/tensor/matrices.cpp \
  src/tensor/matrices.hpp \
  src/tensor/multiplication.cpp \
  src/tensor/multiplication.hpp \
  src/tensor/schedule.cpp \
  src/tensor/schedule.hpp \
  src/tensor/shape.cpp \
  src/tensor/shape.hpp
