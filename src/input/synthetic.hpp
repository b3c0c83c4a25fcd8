#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "input/source.hpp"

namespace tercet {

struct SyntheticInput {
  Index no = 0;
  Index nv = 0;
  Index naux = 0;  ///< Above 0, the input has a vertex in place of the three integrals.
  bool is_complex = false;
  std::uint64_t seed = 0;
  /// Set for an unrestricted input: No + N α and No β electrons in No + Nv orbitals.
  std::optional<Index> unpaired{};
  bool spin_orbitals = false;  ///< No and Nv count spin orbitals.
  /// The orders of the labels' group. The occupied orbitals are dealt in turn to its labels, and so
  /// are the virtual ones. Tensors of four indices are then packed.
  std::vector<int> group{};
  bool has_amplitudes = true;  ///< And what is made of them.
  Index locals = 0;            ///< Above 0, it has the projector on so many local orbitals.
};

/// Made-up tensors with the symmetries of real ones, and for a closed shell the (cT) intermediates.
std::unique_ptr<Source> open_synthetic(const SyntheticInput& input);

}  // namespace tercet
