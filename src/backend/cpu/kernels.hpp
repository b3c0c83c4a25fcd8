#pragma once

#include <cstddef>
#include <vector>

#include "backend/cell.hpp"
#include "backend/orbitals.hpp"

namespace tercet::cpu {

/// Where a kernel finds its data.
template <class Real>
struct Workbench {
  std::byte* pool;
  Real* products;
  const Real* orbitals;
  OrbitalTable table;
  Index left_depth;
};

template <class Real>
struct KernelsIn {
  /// For operands in panels. Null where BLAS must serve.
  void (*multiply)(const Gemm&, const Workbench<Real>&);
  /// The cell's energy with the conjugated W taken from `channel`.
  double (*energy)(const Cell&, int channel, const Workbench<Real>&);
};

/// The inner loops, compiled for one instruction set.
struct Kernels {
  const char* name;
  KernelsIn<double> fp64;
  KernelsIn<float> fp32;
};

/// The sets that this processor can run, the fastest first. The last runs anywhere.
std::vector<Kernels> usable_kernels();

/// All of those but the last. The build picks the file that defines it.
std::vector<Kernels> tuned_kernels();

}  // namespace tercet::cpu
