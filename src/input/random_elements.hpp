#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "base/hash.hpp"
#include "input/synthetic.hpp"

// The elements of synthetic tensors, each a function of its indices with the tensor's symmetry.
namespace tercet::random_elements {

using Complex = std::complex<double>;

/// Random numbers of mean 0 and a given root mean square, each a function of its key alone.
class Noise {
 public:
  Noise(const SyntheticInput& input, Tensor tensor, double rms)
      : salt_(mix(mix(input.seed) + static_cast<std::uint64_t>(tensor))),
        scale_(rms * std::sqrt(input.is_complex ? 1.5 : 3.0) * 0x1p-31) {}

  Complex operator()(Index key) const {
    const std::uint64_t hash = mix(salt_ + static_cast<std::uint64_t>(key));
    return {scale_ * static_cast<std::int32_t>(hash >> 32U),
            scale_ * static_cast<std::int32_t>(hash)};
  }

  /// Makes the numbers whole ones, and returns the factor that this takes out.
  double take_scale() { return std::exchange(scale_, 1.0); }

 private:
  std::uint64_t salt_;
  double scale_;
};

constexpr Index bound = Index{1} << 15;  // Of every orbital's index.
static_assert(max_occupied + max_virtual <= bound);

/// Rising, and unevenly spaced.
struct Energies {
  std::uint64_t salt;
  double lowest;
  double spacing;
  Complex operator()(Index p, Index /*q*/, Index /*s*/, Index /*r*/) const {
    const double jitter = unit_interval(mix(salt + static_cast<std::uint64_t>(p)));
    return std::fma(spacing, static_cast<double>(p) + jitter, lowest);
  }
};

struct Unrelated {
  Noise noise;
  Complex operator()(Index p, Index q, Index s, Index r) const {
    return noise(p + bound * (s + bound * (q + bound * r)));
  }
};

/// Σ_K u[i,K] u[j,K].
struct Projector {
  Noise noise;
  Index locals;
  Complex operator()(Index i, Index j, Index /*s*/, Index /*r*/) const {
    double sum = 0;
    for (Index local = 0; local < locals; ++local)
      sum = std::fma(noise(i + bound * local).real(), noise(j + bound * local).real(), sum);
    return sum;
  }
};

/// x[a,b,i,j] = x[b,a,j,i].
struct PairSymmetric {
  Noise noise;
  Complex operator()(Index a, Index b, Index i, Index j) const {
    const Index ai = a + bound * i;
    const Index bj = b + bound * j;
    return noise(std::min(ai, bj) + bound * bound * std::max(ai, bj));
  }
};

/// Real orbitals have ⟨pq|sr⟩ = ⟨sq|pr⟩. Complex ones relate no two elements of these blocks.
struct Coulomb {
  Noise noise;
  bool is_complex;
  Complex operator()(Index p, Index q, Index s, Index r) const {
    const Unrelated unrelated{noise};
    if (is_complex) return unrelated(p, q, s, r);
    return unrelated(std::min(p, s), q, std::max(p, s), r);
  }
};

/// x[p,q,s,r] − x[q,p,s,r]. Whole numbers are subtracted, so a fused multiply cannot spoil it.
template <class Plain>
class Antisymmetrised {
 public:
  explicit Antisymmetrised(const Plain& plain) : plain_(plain), scale_(plain_.noise.take_scale()) {}
  Complex operator()(Index p, Index q, Index s, Index r) const {
    return scale_ * (plain_(p, q, s, r) - plain_(q, p, s, r));
  }

 private:
  Plain plain_;
  double scale_;
};

/// Screened integrals, without their symmetry.
struct Intermediate {
  Coulomb bare;
  Unrelated dressing;
  Complex operator()(Index p, Index q, Index s, Index r) const {
    const Complex x = bare(p, q, s, r);
    const Complex y = dressing(p, q, s, r);
    // Spelt out, so that the values do not depend on whether the compiler would fuse them.
    return {std::fma(0.9, x.real(), y.real()), std::fma(0.9, x.imag(), y.imag())};
  }
};

/// Γ[−G,p,q] = conj Γ[G,q,p]. In a full grid G and −G are neighbours, and an odd one out is its
/// own opposite, as is every G of a real vertex.
struct Vertex {
  Noise noise;
  Index paired;
  Complex operator()(Index g, Index p, Index q, Index /*r*/) const {
    const bool is_mirror = g < paired ? g % 2 == 1 : p > q;
    if (is_mirror) std::swap(p, q);
    const Complex value = noise(p + bound * (q + bound * (g < paired ? g - g % 2 : g)));
    if (g >= paired && p == q) return value.real();
    return is_mirror ? std::conj(value) : value;
  }
};

}  // namespace tercet::random_elements
