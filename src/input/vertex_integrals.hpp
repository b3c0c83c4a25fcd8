#pragma once

#include <functional>
#include <memory>
#include <span>

#include "input/source.hpp"

namespace tercet {

/// Where panels of a vertex are multiplied, which may be a GPU.
struct PanelDevice {
  static constexpr Index most_products = Index{1} << 21;

  /// What one product leaves of it keeps panels, which are then read once. With too little, or
  /// none, the host does the work.
  std::span<double> memory;
  std::span<double> host_products;  ///< Room for `most_products`, to which `copy` is fast.
  std::function<void(double* to, const double* from, Index count)> copy;
  /// As `blas::multiply_columns`, in `memory`.
  std::function<void(Index, Index, Index, const double*, const double*, double*)> multiply;
};

/// `source` with ⟨ab|ij⟩, ⟨ij|ka⟩ and ⟨ab|ci⟩ made from its vertex as they are read, in place of
/// any that it stores. They are whole and plain: not antisymmetrised, even in spin orbitals. The
/// vertices of two spins are both real or both complex. `source` must outlive the result.
std::unique_ptr<Source> integrals_from_vertex(Source& source, PanelDevice device = {});

}  // namespace tercet
