libcore_a_SOURCES += \
  src/slices/destination.hpp \
  src/slices/fetcher.cpp \
  src/slices/fetcher.hpp \
  src/slices/loader.cpp \
  src/slices/loader.hpp \
  src/slices/packet_list.hpp \
  src/slices/router.cpp \
  src/slices/router.hpp \
  src/slices/scatter.cpp \
  src/slices/scatter.hpp \
  src/slices/slab_view.cpp \
  src/slices/slab_view.hpp \
  src/slices/wanted.hpp
