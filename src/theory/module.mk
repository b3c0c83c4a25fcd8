libcore_a_SOURCES += \
  src/theory/ccsd.cpp \
  src/theory/ccsd.hpp \
  src/theory/ct.hpp \
  src/theory/indices.cpp \
  src/theory/indices.hpp \
  src/theory/lambda.cpp \
  src/theory/lambda.hpp \
  src/theory/shares.hpp \
  src/theory/triples.cpp \
  src/theory/triples.hpp \
  src/theory/vertex.hpp
