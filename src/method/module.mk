libcore_a_SOURCES += \
  src/method/corrections.cpp \
  src/method/corrections.hpp \
  src/method/energy.hpp \
  src/method/form.hpp \
  src/method/labels.hpp \
  src/method/method.cpp \
  src/method/method.hpp \
  src/method/needs.hpp \
  src/method/slice_families.cpp \
  src/method/slice_families.hpp \
  src/method/spaces.cpp \
  src/method/spaces.hpp \
  src/method/tensors.cpp \
  src/method/tensors.hpp \
  src/method/triples.hpp
