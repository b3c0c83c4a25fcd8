#pragma once

#include <cstddef>
#include <functional>

#include "input/tensors.hpp"

namespace tercet {

/// Copies a box of an array to host memory without gaps. The axes are listed from the fastest of
/// `out` to the slowest, and strides count elements.
using Gather =
    std::function<void(const void* first, const Axes& extent, const Axes& stride, void* out)>;

/// For an array in a GPU's memory, once all work on that GPU is done; empty for one that the host
/// can read. It starts no CUDA context, and throws DeviceError.
Gather gather_from_gpu(const void* data, int element_bytes);

}  // namespace tercet
