#pragma once

#include <complex>
#include <map>

#include "base/hash.hpp"
#include "input/box_walk.hpp"
#include "input/labels.hpp"
#include "input/overlay.hpp"
#include "input/shape.hpp"
#include "input/synthetic.hpp"
#include "solver/ccsd_plan.hpp"

namespace tercet::test {

/// A synthetic vertex with a Fock matrix that is not its orbital energies, and room for amplitudes.
class Problem final : public Overlay {
 public:
  using Complex = std::complex<double>;

  explicit Problem(SyntheticInput input, double off_diagonal = 0)
      : Problem((input.has_amplitudes = false, open_synthetic(input)), off_diagonal) {}

  /// Offers what a run has left in the rooms as amplitudes.
  bool offers_amplitudes = false;
  mutable std::map<Tensor, std::vector<double>> held;

  void make_rooms(std::initializer_list<Tensor> roles) {
    for (const Tensor x : blocks_of(roles, sizes().reference))
      held[x].resize(Box{{}, extents(x, sizes())}.size() * planes_);
  }

  /// Rooms for them and for Λ, and a vertex that can be changed.
  void hold_for_derivatives() {
    make_rooms({Tensor::l1, Tensor::l2, Tensor::d_fock, Tensor::d_vertex});
    for (const Tensor x :
         blocks_of(std::array{Tensor::vertex, Tensor::eps_h, Tensor::eps_p}, sizes().reference)) {
      const Box all{{}, extents(x, sizes())};
      held[x].resize(all.size());
      under_.read(x, all, held[x]);
    }
  }

  [[nodiscard]] Complex at(Tensor tensor, const Axes& where) {
    std::array<double, 2> value{};
    read(tensor, {where}, value);
    return {value[0], value[1]};
  }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!held.contains(tensor)) return under_.find(tensor);
    if (is_amplitude(tensor) && !offers_amplitudes) return {};
    return TensorInfo{tensor_name(tensor), planes_ == 2};
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (!held.contains(tensor)) return under_.read(tensor, box, values);
    const Axes strides = dense_strides(extents(tensor, sizes()), false);
    for (Index n = 0; n < box.size() * planes_; ++n) {
      const Index place = offset_of(nth_element_of(box, false, n / planes_), strides);
      values[n] = held.at(tensor)[place * planes_ + n % planes_];
    }
  }

  [[nodiscard]] std::span<double> room_for(Tensor tensor) const override {
    return held.contains(tensor) ? held.at(tensor) : std::span<double>();
  }

 private:
  Problem(std::unique_ptr<Source> synthetic, double off_diagonal)
      : Overlay(*synthetic),
        synthetic_(std::move(synthetic)),
        planes_(solver::has_full_grid(under_) ? 2 : 1) {
    using enum Tensor;
    const Labels labels = read_labels(under_);
    make_rooms({t1, t2, fock_hh, fock_ph, fock_pp});
    for (const Tensor x : blocks_of(std::array{fock_hh, fock_ph, fock_pp}, sizes().reference)) {
      const Box all{{}, extents(x, sizes())};
      for (Index n = 0; n < all.size(); ++n) {
        const auto [p, q, r, s] = nth_element_of(all, false, n);
        if (labels.along(x, 0)[p] != labels.along(x, 1)[q]) continue;
        const Complex value = fock(x, p, q, off_diagonal);
        held[x][n * planes_] = value.real();
        if (planes_ == 2) held[x][n * planes_ + 1] = value.imag();
      }
    }
  }

  Complex fock(Tensor x, Index p, Index q, double off_diagonal) {
    const auto noise = [&](Index m, Index n) {
      return unit_interval(mix(Index(x) + 4096 * (m + 64 * n))) - 0.5;
    };
    if (role_of(x) == Tensor::fock_ph) return 0.1 * Complex(noise(p, q), noise(p, q + 32));
    if (p != q) return off_diagonal * Complex(noise(p, q) + noise(q, p), noise(p, q) - noise(q, p));
    const bool is_hole = role_of(x) == Tensor::fock_hh;
    const Tensor eps = with_spins(is_hole ? Tensor::eps_h : Tensor::eps_p, spins_of(x));
    return at(eps, {p}) + (is_hole ? -0.3 : 0.1);
  }

  std::unique_ptr<Source> synthetic_;
  Index planes_;
};

}  // namespace tercet::test
