libcore_a_SOURCES += \
  src/passes/measures.hpp \
  src/passes/packet.hpp \
  src/passes/pairs.hpp \
  src/passes/pass.hpp \
  src/passes/placement.hpp \
  src/passes/walk.hpp \
  src/passes/walker.cpp \
  src/passes/walker.hpp
