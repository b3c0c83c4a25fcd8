#pragma once

#include <cstddef>
#include <vector>

#include "backend/orbitals.hpp"
#include "backend/task_work.hpp"
#include "device/profiles.hpp"

namespace tercet::cpu {

/// Where a kernel finds its data.
template <class Real>
struct Operands {
  std::byte* pool;
  Real* products;
  const Real* orbitals;
  OrbitalTable table;
};

template <class Real>
struct KernelsIn {
  /// For operands in slivers. Null where BLAS must serve.
  void (*multiply)(const Gemm&, std::byte* pool, Real* products);
  /// Adds to the last argument.
  void (*energy)(Form, const Subtask&, const Formula&, const Operands<Real>&, Energy&);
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
