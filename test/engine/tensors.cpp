#include "engine/tensors.hpp"

#include <random>

#include "base/hash.hpp"

namespace tercet::test {
namespace {

void for_each_in(const Box& box, bool row_major, const std::function<void(const Axes&)>& visit) {
  for (Index n = 0; n < box.size(); ++n) {
    Axes x = box.begin;
    Index rest = n;
    for (int speed = 0; speed < 4; ++speed) {
      const int axis = row_major ? 3 - speed : speed;
      x[axis] += rest % box.extent[axis];
      rest /= box.extent[axis];
    }
    visit(x);
  }
}

}  // namespace

Tensors::Tensors(const Recipe& recipe)
    : recipe_(recipe), sizes_{recipe.no, recipe.nv, recipe.naux, recipe.half_grid} {
  for (int n = 0; n <= static_cast<int>(Tensor::vertex); ++n) {
    const auto tensor = static_cast<Tensor>(n);
    values_[tensor].resize(Box{{}, extents(tensor, sizes_)}.size());
  }
  if (!recipe.has_fock) remove(Tensor::fock_ph);
  if (recipe.naux == 0) remove(Tensor::vertex);

  std::mt19937_64 generator(recipe.seed);
  const auto draw = [&] { return 0.2 * unit_interval(generator()) - 0.1; };
  for_each([&](Tensor tensor, const Axes&, Complex& value) {
    value = {draw(), find(tensor)->is_complex ? draw() : 0};
    if (tensor == Tensor::eps_h) value = 4.0 * value - 0.8;
    if (tensor == Tensor::eps_p) value = 8.0 * value + 1.0;
  });
  // Each element takes the value of its partner under the tensor's symmetry.
  for_each([&](Tensor tensor, const Axes& x, Complex& value) {
    if (tensor == Tensor::t2 || tensor == Tensor::v_pphh)
      value = at(tensor, x[1], x[0], x[3], x[2]);
    if (tensor == Tensor::vertex && !recipe.half_grid)
      value = std::conj(at(tensor, x[0], x[2], x[1]));
  });
  for_each([&](Tensor tensor, const Axes& x, Complex& value) {
    if (tensor != Tensor::vertex || recipe.half_grid) return;
    // The pair densities of a full grid at G and −G are each other's adjoints. A Hermitian Γ is the
    // case G = −G; a phase for each G keeps the integrals' symmetry and hides the case.
    if (x[1] == x[2]) value = value.real();
    if (recipe.is_complex) value *= std::polar(1.0, static_cast<double>(x[0]));
  });
  if (recipe.naux > 0) take_integrals_from_vertex();
}

void Tensors::take_integrals_from_vertex() {
  for_each([&](Tensor tensor, const Axes& x, Complex& value) {
    if (tensor != Tensor::v_pphh && tensor != Tensor::v_hhhp && tensor != Tensor::v_ppph) return;
    const Index no = sizes_.no;
    const Axes first = tensor == Tensor::v_hhhp
                           ? Axes{0, 0, 0, no}
                           : Axes{no, no, tensor == Tensor::v_ppph ? no : 0, 0};
    const auto [p, q, s, r] =
        Axes{first[0] + x[0], first[1] + x[1], first[2] + x[2], first[3] + x[3]};
    value = 0;
    for (Index g = 0; g < sizes_.naux; ++g) {
      const Complex left =
          sizes_.half_grid ? at(Tensor::vertex, g, p, s) : at(Tensor::vertex, g, s, p);
      value += std::conj(left) * at(Tensor::vertex, g, q, r);
    }
    if (sizes_.half_grid) value = value.real();
  });
}

Complex& Tensors::at(Tensor tensor, Index p, Index q, Index r, Index s) {
  const Axes n = extents(tensor, sizes_);
  return values_.at(tensor)[p + n[0] * (q + n[1] * (r + n[2] * s))];
}

void Tensors::for_each(const std::function<void(Tensor, const Axes&, Complex&)>& visit) {
  for (auto& entry : values_) {
    Complex* value = entry.second.data();
    for_each_in({{}, extents(entry.first, sizes_)}, false,
                [&](const Axes& x) { visit(entry.first, x, *value++); });
  }
}

std::optional<TensorInfo> Tensors::find(Tensor tensor) const {
  if (!has(tensor)) return {};
  const bool is_energy = tensor == Tensor::eps_h || tensor == Tensor::eps_p;
  const bool is_complex = recipe_.is_complex || (tensor == Tensor::vertex && recipe_.half_grid);
  return TensorInfo{"a test's tensor", is_complex && !is_energy, recipe_.row_major};
}

void Tensors::read(Tensor tensor, const Box& box, std::span<double> values) {
  const bool is_complex = find(tensor)->is_complex;
  double* next = values.data();
  for_each_in(box, recipe_.row_major, [&](const Axes& x) {
    const Complex value = at(tensor, x[0], x[1], x[2], x[3]);
    *next++ = value.real();
    if (is_complex) *next++ = value.imag();
  });
}

}  // namespace tercet::test
