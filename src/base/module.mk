libcore_a_SOURCES += \
  src/base/blas.cpp \
  src/base/blas.hpp \
  src/base/group.hpp \
  src/base/hash.hpp \
  src/base/index.cpp \
  src/base/index.hpp \
  src/base/stopwatch.hpp \
  src/base/text.cpp \
  src/base/text.hpp \
  src/base/unrolled.hpp \
  src/base/values.cpp \
  src/base/values.hpp \
  src/base/vector_clones.hpp
