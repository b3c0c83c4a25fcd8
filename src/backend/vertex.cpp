#include "backend/vertex.hpp"

namespace tercet {

VertexWork::VertexWork(const Layout& layout, const Make& make)
    : layout(layout),
      make(make),
      rows(layout.width(make.b_tile) * layout.problem.nv),
      columns(layout.width(make.c_tile) * layout.problem.no),
      stride(layout.vertex_depth()),
      nv(layout.problem.nv),
      planes_(layout.problem.planes()),
      integral_planes_(layout.problem.full_grid ? 2 : 1) {
  constexpr Index bytes = sizeof(double);
  const Index first = make.vertex_b;
  const Index second = make.vertex_c + layout.vertex({make.c_tile, 0}, nv, 0) * bytes;
  // Re conj(x) y is the dot product of both planes at once.
  products_[count_++] = {first, second, stride, 0, 1, false};
  if (integral_planes_ == 1) return;
  const Index naux = layout.problem.naux;
  const Index imaginary = rows * columns * bytes;
  products_[count_++] = {first, second + naux * bytes, naux, imaginary, 1, false};
  products_[count_++] = {first + naux * bytes, second, naux, imaginary, -1, true};
}

}  // namespace tercet
