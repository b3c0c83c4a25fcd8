#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "base/index.hpp"

namespace tercet::cuda {

/// Throws DeviceError with the library's message and the call site.
[[noreturn]] void fail(const char* library, const char* message, const char* file, int line);
void check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());
/// Throws MemoryError if that is what it lacks.
void check_allocation(cudaError_t status, Index bytes, const char* of_what);

template <class Handle, auto Destroy>
struct Destroyer {
  void operator()(Handle handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;

/// Non-blocking, so that it runs beside NCCL on the default stream.
Stream make_stream();
Event make_event();

/// Of the current GPU.
int device_attribute(cudaDeviceAttr name);

/// Whether all work on `stream` is done.
bool is_idle(cudaStream_t stream);

}  // namespace tercet::cuda
