#pragma once

#include <memory>

#include "backend/cpu/kernels.hpp"
#include "device/device.hpp"

namespace tercet {
struct AdjointPass;
}

namespace tercet::cpu {

/// As `open_cpu`, on any of the `usable_kernels`.
std::unique_ptr<Device> open_with(const Kernels& kernels);

const Kernels& kernels_of(const Device& device);

void walk(const passes::Walk& walk);
void differentiate(const AdjointPass& pass);

}  // namespace tercet::cpu
