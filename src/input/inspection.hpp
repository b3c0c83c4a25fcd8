#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "input/source.hpp"

namespace tercet {

/// What is learnt of one tensor as its blocks go by, each block once, in any order, on any rank.
struct Inspection {
  /// The sum, modulo 2⁶⁴, of a hash of each element with its tensor and indices. Added over ranks.
  /// A zero adds nothing, so neither its sign nor storing a real tensor as complex changes the sum.
  std::uint64_t fingerprint = 0;
  /// The largest magnitude of a real or imaginary part. The maximum over ranks.
  double largest = 0;
  /// Sums from which `check_symmetry` judges t2 and ⟨ab|ij⟩. Added over ranks.
  std::array<double, 258> moments{};
};

/// Takes in a block as `Source::read` gave it. Throws InputError at a NaN or an infinity.
void inspect(Inspection& inspection, Tensor tensor, const TensorInfo& info, const Sizes& sizes,
             const Box& box, std::span<const double> values);

/// Given a whole tensor's inspection, throws InputError if t2 or ⟨ab|ij⟩ lacks its symmetry, or if
/// t2 holds spin-orbital amplitudes. Passes every other tensor.
void check_symmetry(const Inspection& inspection, Tensor tensor, const TensorInfo& info,
                    const Sizes& sizes);

}  // namespace tercet
