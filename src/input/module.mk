libcore_a_SOURCES += \
  src/input/folder.hpp \
  src/input/inspection.hpp \
  src/input/source.hpp \
  src/input/synthetic.hpp \
  src/input/vertex_integrals.hpp
