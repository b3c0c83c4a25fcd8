#include "backend/cuda/runtime.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.hpp"
#include "tercet/error.hpp"

namespace tercet::cuda {

void fail(const char* library, const char* message, const char* file, int line) {
  throw DeviceError(fmt::format("{}: {} (at {}:{})", library, message,
                                std::filesystem::path(file).filename().string(), line));
}

void check(cudaError_t status, const char* file, int line) {
  if (status != cudaSuccess) fail("CUDA", cudaGetErrorString(status), file, line);
}

void check_allocation(cudaError_t status, Index bytes, const char* of_what) {
  if (status != cudaErrorMemoryAllocation) return check(status);
  cudaGetLastError();  // It would be blamed on the next kernel.
  throw MemoryError(
      fmt::format("not enough memory: CUDA refused {} of {}", size_text(bytes), of_what));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

int device_attribute(cudaDeviceAttr name) {
  int gpu = 0;
  int value = 0;
  check(cudaGetDevice(&gpu));
  check(cudaDeviceGetAttribute(&value, name, gpu));
  return value;
}

bool is_idle(cudaStream_t stream) {
  const cudaError_t status = cudaStreamQuery(stream);
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

}  // namespace tercet::cuda
