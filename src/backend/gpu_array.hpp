#pragma once

#include <memory>
#include <optional>

#include "device/device.hpp"
#include "method/tensors.hpp"

namespace tercet {

/// The GPU in whose own memory that lies; none if the host can read it. With `waits`, it returns
/// once all work is done on any GPU that may be writing there. It starts no CUDA context.
std::optional<int> gpu_holding(const void* data, bool waits = false);

/// A box of an array of ints, doubles or complex numbers, from its fastest index on.
struct ArrayBox {
  const void* first;
  Axes extent;
  Axes stride;  ///< In elements.
  Index element_bytes;
};

/// Copies boxes of an array in a GPU's own memory, without gaps. Throws DeviceError.
class GpuArray {
 public:
  explicit GpuArray(int gpu) : gpu_(gpu) {}

  /// To the host, whichever GPU is current.
  void read(const ArrayBox& box, void* out);
  /// False, and nothing done, if `values` do not lie on the same GPU. Not for ints.
  bool read_on(Device& device, const ArrayBox& box, double* values) const;

 private:
  int gpu_;
  std::shared_ptr<Device> own_;  ///< Opened by the first `read`, and current only during one.
};

}  // namespace tercet
