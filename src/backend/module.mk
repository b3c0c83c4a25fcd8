libcore_a_SOURCES += \
  src/backend/adjoint.cpp \
  src/backend/adjoint.hpp \
  src/backend/adjoint_pass.hpp \
  src/backend/backend.hpp \
  src/backend/cpu/adjoint.cpp \
  src/backend/cpu/arithmetic.cpp \
  src/backend/cpu/arithmetic.hpp \
  src/backend/cpu/cpu_backend.cpp \
  src/backend/cpu/cpu_device.cpp \
  src/backend/cpu/cpu_device.hpp \
  src/backend/cpu/energy.hpp \
  src/backend/cpu/fragment.cpp \
  src/backend/cpu/fragment.hpp \
  src/backend/cpu/kernels.cpp \
  src/backend/cpu/kernels.hpp \
  src/backend/cpu/multiply.hpp \
  src/backend/cpu/vector.hpp \
  src/backend/cpu/walk.cpp \
  src/backend/fragment_pass.hpp \
  src/backend/gpu_array.cpp \
  src/backend/gpu_array.hpp \
  src/backend/line.hpp \
  src/backend/orbitals.cpp \
  src/backend/orbitals.hpp \
  src/backend/subtask.hpp \
  src/backend/task_work.cpp \
  src/backend/task_work.hpp \
  src/backend/vertex.cpp \
  src/backend/vertex.hpp

src/backend/cpu/walk.o: OPTIMIZE += -fassociative-math -fno-signed-zeros -fno-trapping-math \
  -fno-math-errno
src/backend/cpu/fragment.o: OPTIMIZE += -fno-math-errno

if X86_64
libcore_a_SOURCES += \
  src/backend/cpu/kernels_x86.cpp
else
libcore_a_SOURCES += \
  src/backend/cpu/kernels_other.cpp
endif

if WITH_CUDA
libcore_a_SOURCES += \
  src/backend/cuda/adjoint.cu \
  src/backend/cuda/context.hpp \
  src/backend/cuda/cublas.cpp \
  src/backend/cuda/cublas.hpp \
  src/backend/cuda/cuda_backend.cpp \
  src/backend/cuda/cuda_device.cpp \
  src/backend/cuda/energy.cu \
  src/backend/cuda/filling.cu \
  src/backend/cuda/fragment.cu \
  src/backend/cuda/fragment.hpp \
  src/backend/cuda/kernels.hpp \
  src/backend/cuda/multiplier.cpp \
  src/backend/cuda/multiplier.hpp \
  src/backend/cuda/reorder.cu \
  src/backend/cuda/reorder.hpp \
  src/backend/cuda/runtime.cpp \
  src/backend/cuda/runtime.hpp \
  src/backend/cuda/sums.hpp \
  src/backend/cuda/walk.cu
else
libcore_a_SOURCES += \
  src/backend/cuda/absent.cpp
endif
