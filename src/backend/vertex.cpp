#include "backend/vertex.hpp"

namespace tercet {

constexpr Index bytes = sizeof(double);

VertexWork::VertexWork(const Offsets& offsets, const Make& make, int k_space)
    : right(offsets.right_block(make.b_tile, make.c_tile, k_space)),
      c_width(offsets.layout().width(make.c_tile)),
      stride(offsets.layout().vertex_depth()),
      make_(make) {
  const Layout& layout = offsets.layout();
  const Method& method = layout.method();
  const Space& k = method.occupied[k_space];
  const Label sum = layout.label(make.b_tile, make.c_tile);
  const Label kappa = method.law.subtract(sum, k.label);
  nv_ = method.virtuals.size_of(kappa);
  no_ = method.occupied.size_of(kappa);
  integral_planes_ = method.full_grid ? 2 : 1;
  matrix_size_ = right.area * nv_ * k.size;
  exchange_ = integral_planes_ * matrix_size_;
  pair_count_ = layout.pair_count(sum);
  if (no_ > 0) {
    const Index layer = Index{pair_layer_of(make.family)} * method.planes() * pair_count_;
    first_pair_ = layer + offsets.first_of_spaces(method.occupied.find(kappa), k_space);
    first_turned_pair_ = layer + offsets.first_of_spaces(k_space, method.occupied.find(kappa));
  }
  if (nv_ == 0) return;

  const Index first_e = offsets.first_state(Range::virtuals, method.virtuals.find(kappa));
  const Index first_k = offsets.first_state(Range::occupied, k_space);
  // With k in the set of one tile, the labels put e in that of the other.
  const auto multiply = [&](Index e_tile, Index e_slice, Index k_tile, Index k_slice, Index at) {
    if (method.virtuals[layout.tiles[k_tile].space].set != k.set) return false;
    add_products({layout.width(e_tile) * nv_, layout.width(k_tile) * k.size, stride,
                  e_slice + offsets.vertex(e_tile, 0, first_e, 0) * bytes,
                  k_slice + offsets.vertex(k_tile, 0, first_k, 0) * bytes, at * bytes, 1, false},
                 method.naux);
    return true;
  };
  has_direct_ = multiply(make.b_tile, make.vertex_b, make.c_tile, make.vertex_c, 0);
  has_exchange_ = method.is_antisymmetric() &&
                  multiply(make.c_tile, make.vertex_c, make.b_tile, make.vertex_b, exchange_);
}

std::vector<Reorder> VertexWork::unpacking(const double* by_right, double* integrals,
                                           double* pair) const {
  const int side = right.packing.granule;
  const Index area = right.area;
  const Index b_width = right.b_width;
  std::vector<Reorder> boxes;
  // A box has a patch of (b,c), the k of a band, and the e or the l of κ.
  const auto add_boxes = [&](Index b, Index c, Index band) {
    const Index k = right.occupied.begin(band);
    const auto add = [&](Index first, Index count, double* to, const std::array<Index, 4>& stride,
                         double factor, Write write) {
      if (count == 0) return;
      boxes.push_back({to,
                       by_right + right.at(b, c, band, 0, first),
                       stride,
                       {1, side, area, right.matrix(band).lines},
                       {side, side, narrow(right.occupied.extent(band)), narrow(count)},
                       factor,
                       write});
    };
    if (has_direct_) {
      add(0, nv_, integrals + (k * area + c * b_width) * nv_ + b,
          {1, nv_ * b_width, nv_ * area, b_width}, 1, Write::assign);
    }
    if (has_exchange_) {
      add(0, nv_, integrals + exchange_ + (k * area + b * c_width) * nv_ + c,
          {nv_ * c_width, 1, nv_ * area, c_width}, -1, Write::assign);
    }
    if (make_.b_tile >= make_.c_tile) {
      add(nv_, no_, pair + (first_pair_ + k * no_) * area + right.packing.in_patches(b, c, b_width),
          {1, side, no_ * area, area}, 1, Write::add);
    } else {
      add(nv_, no_,
          pair + (first_turned_pair_ + k) * area + right.packing.in_patches(c, b, c_width),
          {side, 1, area, right.occupied.length * area}, 1, Write::add);
    }
  };
  for (Index band = 0; band < right.occupied.count(); ++band) {
    for (Index c = 0; c < c_width; c += side) {
      for (Index b = 0; b < b_width; b += side) add_boxes(b, c, band);
    }
  }
  return boxes;
}

/// Re conj(x) y is the dot product of both planes at once.
void VertexWork::add_products(Product real_part, Index naux) {
  products_[count_++] = real_part;
  if (integral_planes_ == 1) return;
  const auto [rows, columns, depth, first, second, integrals, sign, adds] = real_part;
  const Index imaginary = integrals + matrix_size_ * bytes;
  products_[count_++] = {rows, columns, naux, first, second + naux * bytes, imaginary, 1, false};
  products_[count_++] = {rows, columns, naux, first + naux * bytes, second, imaginary, -1, true};
}

}  // namespace tercet
