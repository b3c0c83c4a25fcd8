#pragma once

#include <optional>

#include "backend/orbitals.hpp"

namespace tercet {

/// The largest magnitudes in an input, in atomic units.
struct Magnitudes {
  double amplitude = 0;
  double integral = 0;
};

/// Scales that suit the usual input, so that it need not be read twice.
constexpr Scales usual_scales{0x1p12, 0x1p11, 1};

/// The scales for low precision: those of `usual_scales` where they will do. Nothing if no scale
/// would keep small values from vanishing beside the largest by enough to matter.
std::optional<Scales> choose_scales(const Magnitudes& largest);

}  // namespace tercet
