#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "device/operations.hpp"

namespace tercet::cuda {

void launch_reorder(std::span<const Reorder> boxes, cudaStream_t stream);

}  // namespace tercet::cuda
