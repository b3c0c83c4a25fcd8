#pragma once

#include <span>

#include "backend/cpu/kernels.hpp"
#include "device/operations.hpp"

// A CPU's general arithmetic, on all of OpenMP's threads where that pays.
namespace tercet::cpu {

void reorder(std::span<const Reorder> boxes);
void multiply(const Product& product, const KernelsIn<double>& kernels);
double dot(const double* x, const double* y, Index count);

}  // namespace tercet::cpu
