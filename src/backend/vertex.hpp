#pragma once

#include <array>
#include <span>

#include "plan/layout.hpp"
#include "plan/step.hpp"

namespace tercet {

/// Making R from the vertex, as both back ends do it: GEMMs in FP64 give ⟨bc|ek⟩ = Σ_G conj Γ[b,e]
/// Γ[c,k] as a matrix (b,e) × (c,k) in the products' region, and `pack` moves that into R.
class VertexWork {
 public:
  /// integrals = sign · firstᵀ · second, or that added to them. Offsets are in bytes: into the pool
  /// for the operands, which have a line of `stride` elements per row or column.
  struct Product {
    Index first;
    Index second;
    Index depth;
    Index integrals;
    int sign;
    bool adds;
  };

  VertexWork(const Layout& layout, const Make& make);

  Layout layout;
  Make make;
  Index rows;
  Index columns;
  Index stride;
  Index nv;

  [[nodiscard]] std::span<const Product> products() const { return {products_.data(), count_}; }

  /// Writes one element of R, for any b and c in the padded tiles and κ in any plane.
  template <class Element>
  constexpr void pack(Index b, Index c, Index k, Index full_kappa, const double* integrals,
                      double scale, std::byte* pool) const {
    const TiledIndex b_index{make.b_tile, b};
    const TiledIndex c_index{make.c_tile, c};
    const Index plane = full_kappa < layout.depth ? 0 : 1;
    const Index kappa = full_kappa - plane * layout.depth;
    auto value = static_cast<Element>(0.0);
    if (kappa < nv && plane < integral_planes_) {
      const Index row = kappa * layout.width(make.b_tile) + b;
      const Index column = k * layout.width(make.c_tile) + c;
      value = static_cast<Element>(scale * integrals[(plane * columns + column) * rows + row]);
    } else if (kappa >= nv && kappa < nv + layout.occupied.length) {
      const auto* pair = static_cast<const Element*>(static_cast<void*>(pool + make.pair));
      value = pair[layout.pair(b_index, c_index, kappa - nv, k, planes_ + plane)];
    }
    const auto k_tile = static_cast<int>(k) / static_cast<int>(layout.occupied.size);
    const TiledIndex k_index{k_tile, k - layout.occupied.begin(k_tile)};
    auto* right = static_cast<Element*>(static_cast<void*>(pool + make.place));
    right[layout.right(b_index, c_index, k_index, full_kappa)] = value;
  }

 private:
  int planes_;
  int integral_planes_;
  std::array<Product, 3> products_{};
  std::size_t count_ = 0;
};

}  // namespace tercet
