#include "mixed/scaling.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

// FP16 is normal from 2⁻¹⁴ to just under 2¹⁶, and has steps of 2⁻²⁴ below that. What overflows
// despite the room left here makes its task's energy infinite, and that task is redone in FP64.

/// The power of two that brings `value` just under 2 to the `exponent`.
double scale_to(double value, int exponent) {
  return std::ldexp(1.0, std::clamp(exponent - 1 - std::ilogb(value), -40, 40));
}

double scale_for(double largest, double usual) {
  const bool will_do = largest == 0 || (largest * usual >= 0x1p-4 && largest * usual <= 0x1p14);
  return will_do ? usual : scale_to(largest, 12);
}

}  // namespace

std::optional<Scales> choose_scales(const Magnitudes& largest) {
  // The products get steps of 2⁻³⁴ of the largest term. Real inputs have terms under 10 Hartree.
  // Past a hundred times that, or with values too small for the scales, the steps could matter.
  const double term = largest.amplitude * largest.integral;
  const auto is_extreme = [](double x) { return x != 0 && (x < 0x1p-28 || x > 0x1p28); };
  if (term > 1e3 || is_extreme(largest.amplitude) || is_extreme(largest.integral)) return {};

  Scales scales{scale_for(largest.amplitude, usual_scales.amplitudes),
                scale_for(largest.integral, usual_scales.integrals), 1};
  if (term > 0) scales.gemm = scale_to(term * scales.products(), 10);
  return scales;
}

}  // namespace tercet
