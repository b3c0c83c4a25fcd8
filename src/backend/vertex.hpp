#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/operations.hpp"
#include "plan/offsets.hpp"
#include "plan/step.hpp"

namespace tercet {

/// Making the part of an R that has k in one space, as both back ends do it. GEMMs in FP64 give
/// ⟨bc|ek⟩ = Σ_G conj Γ[b,e] Γ[c,k] as a matrix (b,e) × (c,k) in the products' region and, for the
/// antisymmetric form, ⟨cb|ek⟩ likewise. `pack` moves their difference into R.
class VertexWork {
 public:
  /// integrals = sign · firstᵀ · second, or that added to them. Offsets are in bytes: into the pool
  /// for the operands, which have a line of `stride` elements per row or column.
  struct Product {
    Index rows;
    Index columns;
    Index depth;
    Index first;
    Index second;
    Index integrals;
    int sign;
    bool adds;
  };

  VertexWork(const Offsets& offsets, const Make& make, int k_space);

  RightBlock right;
  Index c_width;
  Index stride;

  [[nodiscard]] std::span<const Product> products() const { return {products_.data(), count_}; }

  /// Writes one element of R, for any b and c in the padded tiles and κ in any plane.
  template <class Element>
  constexpr void pack(Index b, Index c, int k, Index full_kappa, const double* integrals,
                      double scale, std::byte* pool) const {
    const Index plane = full_kappa < right.depth ? 0 : 1;
    const Index kappa = full_kappa - plane * right.depth;
    auto value = static_cast<Element>(0.0);
    if (kappa < nv_ && plane < integral_planes_) {
      const double* sums = integrals + plane * matrix_size_;
      const Index ek = k * nv_ * right.area;
      double sum = 0;
      if (has_direct_) sum += sums[ek + (c * nv_ + kappa) * right.b_width + b];
      if (has_exchange_) sum -= sums[exchange_ + ek + (b * nv_ + kappa) * c_width + c];
      value = static_cast<Element>(scale * sum);
    } else if (kappa >= nv_ && kappa < nv_ + no_) {
      const auto* pair = static_cast<const Element*>(static_cast<void*>(pool + make_.pair));
      const Index lk = first_pair_ + plane * pair_count_ + k * no_ + kappa - nv_;
      value = pair[lk * right.area + right.packing.in_patches(b, c, right.b_width)];
    }
    const int band = k / static_cast<int>(right.occupied.size);
    auto* target = static_cast<Element*>(static_cast<void*>(pool + make_.place));
    target[right.at(b, c, band, k - right.occupied.begin(band), full_kappa)] = value;
  }

  /// The reverse of `pack`, for derivatives by a real R: it writes those by the integrals, and adds
  /// those by t2 to the pair slice that has the later tile first.
  [[nodiscard]] std::vector<Reorder> unpacking(const double* by_right, double* integrals,
                                               double* pair) const;

 private:
  void add_products(Product real_part, Index naux);

  Make make_;
  Index nv_;  ///< The e and the l of κ.
  Index no_;
  int integral_planes_;
  Index matrix_size_;
  Index exchange_;
  bool has_direct_ = false;
  bool has_exchange_ = false;
  Index first_pair_ = 0;         ///< Of t2[b,c,l,k] in the pair slice.
  Index first_turned_pair_ = 0;  ///< Of t2[c,b,k,l] in its own.
  Index pair_count_;
  std::array<Product, 6> products_{};
  std::size_t count_ = 0;
};

}  // namespace tercet
