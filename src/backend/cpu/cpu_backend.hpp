#pragma once

#include <memory>

#include "backend/cpu/kernels.hpp"
#include "backend/device.hpp"

namespace tercet::cpu {

std::unique_ptr<Backend> make_backend(const Plan& plan, std::byte* pool, const Kernels& kernels);

}  // namespace tercet::cpu
