libcore_a_SOURCES += \
  src/checks/block_reader.cpp \
  src/checks/block_reader.hpp \
  src/checks/digest.cpp \
  src/checks/digest.hpp \
  src/checks/evidence.cpp \
  src/checks/evidence.hpp \
  src/checks/forbidden.cpp \
  src/checks/forbidden.hpp \
  src/checks/hamiltonian.cpp \
  src/checks/hamiltonian.hpp \
  src/checks/inspector.cpp \
  src/checks/inspector.hpp \
  src/checks/mistakes.cpp \
  src/checks/mistakes.hpp \
  src/checks/orbital_input.cpp \
  src/checks/orbital_input.hpp \
  src/checks/pair_symmetry.hpp \
  src/checks/pairs.cpp \
  src/checks/pairs.hpp \
  src/checks/projector.cpp \
  src/checks/projector.hpp \
  src/checks/ranks.cpp \
  src/checks/ranks.hpp \
  src/checks/refusals.cpp \
  src/checks/refusals.hpp \
  src/checks/survey.cpp \
  src/checks/survey.hpp
