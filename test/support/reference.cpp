#include "support/reference.hpp"

#include "support/arrays.hpp"

namespace tercet::test {
namespace {

using Complex = Arrays::Value;

/// A value for every (a,b,c,i,j,k).
class Six {
 public:
  explicit Six(const Sizes& n) : no_(n.no), nv_(n.nv), values_(nv_ * nv_ * nv_ * no_ * no_ * no_) {}

  Complex& operator()(Index a, Index b, Index c, Index i, Index j, Index k) {
    return values_[((((a * nv_ + b) * nv_ + c) * no_ + i) * no_ + j) * no_ + k];
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Index abc = 0; abc < nv_ * nv_ * nv_; ++abc) {
      for (Index ijk = 0; ijk < no_ * no_ * no_; ++ijk) {
        visit(abc / nv_ / nv_, abc / nv_ % nv_, abc % nv_, ijk / no_ / no_, ijk / no_ % no_,
              ijk % no_);
      }
    }
  }

 private:
  Index no_;
  Index nv_;
  std::vector<Complex> values_;
};

/// What Z is made of.
struct Ket {
  explicit Ket(Correction method)
      : singles(method == Correction::lambda ? Tensor::l1 : Tensor::t1),
        doubles(method == Correction::lambda ? Tensor::l2 : Tensor::t2),
        factor(method == Correction::qcisd ? 2 : 1) {}

  Tensor singles;
  Tensor doubles;
  double factor;
};

Six connected(Arrays& in, Tensor doubles, Tensor ppph, Tensor hhhp) {
  const Sizes n = in.sizes();
  const Complex* t2 = &in.at(doubles, {});
  const Complex* particle = &in.at(ppph, {});
  const Complex* hole = &in.at(hhhp, {});
  Six x(n);
  x.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
    Complex sum = 0;
    for (Index e = 0; e < n.nv; ++e) {
      sum += t2[a + n.nv * (e + n.nv * (i + n.no * j))] *
             particle[b + n.nv * (c + n.nv * (e + n.nv * k))];
    }
    for (Index l = 0; l < n.no; ++l) {
      sum -= t2[a + n.nv * (b + n.nv * (i + n.no * l))] *
             std::conj(hole[j + n.no * (k + n.no * (l + n.no * c))]);
    }
    x(a, b, c, i, j, k) = sum;
  });
  Six w(n);
  w.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
    w(a, b, c, i, j, k) = x(a, b, c, i, j, k) + x(a, c, b, i, k, j) + x(b, a, c, j, i, k) +
                          x(b, c, a, j, k, i) + x(c, a, b, k, i, j) + x(c, b, a, k, j, i);
  });
  return w;
}

/// An input of either open-shell kind in spin orbitals, α before β, and antisymmetrised.
class SpinOrbitals {
 public:
  explicit SpinOrbitals(Source& source) : in_(source), n_(source.sizes()) {}

  [[nodiscard]] Sizes sizes() const { return {n_.no + n_.no_beta, n_.nv + n_.nv_beta}; }
  [[nodiscard]] int betas(Index a, Index b, Index c) const {
    return (a >= n_.nv ? 1 : 0) + (b >= n_.nv ? 1 : 0) + (c >= n_.nv ? 1 : 0);
  }

  Complex operator()(Tensor role, Index p, Index q = 0, Index r = 0, Index s = 0) {
    if (n_.reference == Reference::spin_orbital || index_count(role) < 4)
      return block(role, {p, q, r, s});
    const bool is_antisymmetric = is_amplitude(role) && (p < n_.nv) == (q < n_.nv);
    return block(role, {p, q, r, s}) - (is_antisymmetric ? 0 : block(role, {q, p, r, s}));
  }

 private:
  Complex block(Tensor role, Axes x) {
    if (n_.reference == Reference::spin_orbital) return in_.find(role) ? in_.at(role, x) : 0;
    std::string spins;
    for (std::size_t axis = 0; axis < index_count(role); ++axis) {
      const Index alphas = range_of(role, axis) == Range::occupied ? n_.no : n_.nv;
      spins += x[axis] < alphas ? 'a' : 'b';
      if (x[axis] >= alphas) x[axis] -= alphas;
    }
    if (spins == "baba" && spec_of(role).blocks == SpinBlocks::three_pairs) {
      return in_.at(with_spins(role, Spins::ab), x[1], x[0], x[3], x[2]);
    }
    for (const Tensor tensor : blocks_of(role, n_.reference)) {
      const std::string suffix(suffix_of(spins_of(tensor)));
      if ((spins == suffix || spins == suffix + suffix) && in_.find(tensor))
        return in_.at(tensor, x);
    }
    return 0;
  }

  Arrays in_;
  Sizes n_;
};

double gap_of(Arrays& in, Index a, Index b, Index c, Index i, Index j, Index k) {
  Complex gap = 0;
  for (const Index occupied : {i, j, k}) gap += in.at(Tensor::eps_h, occupied, 0);
  for (const Index empty : {a, b, c}) gap -= in.at(Tensor::eps_p, empty, 0);
  return gap.real();
}

double closed_shell_share(Arrays& in, Six& w, Six& z) {
  const Index no = in.sizes().no;
  const Complex* projector = &in.at(Tensor::projector, {});
  Six root(in.sizes());
  root.for_each([&](auto... x) { root(x...) = std::sqrt(-gap_of(in, x...)); });
  long double share = 0;
  w.for_each([&](Index a, Index b, Index c, Index i, Index j, Index l) {
    const Complex adapted = 8.0 * z(a, b, c, i, j, l) - 2.0 * z(a, b, c, j, i, l) +
                            2.0 * (z(a, b, c, j, l, i) + z(a, b, c, l, i, j)) -
                            5.0 * (z(a, b, c, i, l, j) + z(a, b, c, l, j, i));
    Complex projected = 0;
    for (Index k = 0; k < no; ++k)
      projected += projector[k + no * l] * w(a, b, c, i, j, k) / root(a, b, c, i, j, k).real();
    share -= (projected * adapted).real() / root(a, b, c, i, j, l).real() / 6;
  });
  return static_cast<double>(share);
}

}  // namespace

std::array<double, 4> reference_spin_cases(Source& source, Correction method) {
  const Ket ket(method);
  SpinOrbitals given(source);
  const Sizes n = given.sizes();
  Arrays in(n);
  for (const Tensor role :
       {Tensor::eps_h, Tensor::eps_p, ket.singles, Tensor::fock_ph, Tensor::t2, ket.doubles,
        Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph, Tensor::projector}) {
    in.assign(role, [&](const Axes& x) { return given(role, x[0], x[1], x[2], x[3]); });
  }
  const Complex* t2 = &in.at(Tensor::t2, {});
  const Complex* doubles = &in.at(ket.doubles, {});
  const Complex* particle = &in.at(Tensor::v_ppph, {});
  const Complex* hole = &in.at(Tensor::v_hhhp, {});

  const bool is_share = method == Correction::fragment;
  Six all_w(n);
  Six z_over_d(n);
  all_w.for_each([&](Index a0, Index b0, Index c0, Index i0, Index j0, Index k0) {
    if (a0 <= b0 || b0 <= c0 || i0 <= j0 || (j0 <= k0 && !is_share)) return;
    Complex& w = all_w(a0, b0, c0, i0, j0, k0);
    Complex z = 0;
    for (const auto [a, b, c] : {std::array{a0, b0, c0}, {b0, c0, a0}, {c0, a0, b0}}) {
      for (const auto [i, j, k] : {std::array{i0, j0, k0}, {j0, k0, i0}, {k0, i0, j0}}) {
        for (const auto& [sum, x] : {std::pair{&w, t2}, {&z, doubles}}) {
          for (Index e = 0; e < n.nv; ++e) {
            *sum += x[a + n.nv * (e + n.nv * (i + n.no * j))] *
                    particle[b + n.nv * (c + n.nv * (e + n.nv * k))];
          }
          for (Index l = 0; l < n.no; ++l) {
            *sum -= std::conj(hole[j + n.no * (i + n.no * (l + n.no * a))]) *
                    x[b + n.nv * (c + n.nv * (l + n.no * k))];
          }
        }
        z += ket.factor * (in.at(ket.singles, a, i) * in.at(Tensor::v_pphh, b, c, j, k) +
                           in.at(Tensor::fock_ph, a, i) * in.at(ket.doubles, b, c, j, k));
      }
    }
    z_over_d(a0, b0, c0, i0, j0, k0) = z / gap_of(in, a0, b0, c0, i0, j0, k0);
  });

  std::array<double, 4> cases{};
  all_w.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
    if (a <= b || b <= c || i <= j) return;
    Complex z = is_share ? 0 : z_over_d(a, b, c, i, j, k);
    for (Index l = 0; l < n.no && is_share; ++l)
      z += in.at(Tensor::projector, k, l) * z_over_d(a, b, c, i, j, l) / 3.0;
    cases[given.betas(a, b, c)] += (std::conj(all_w(a, b, c, i, j, k)) * z).real();
  });
  return cases;
}

Energy reference_energy(Source& source, Correction method) {
  const Ket ket(method);
  Arrays in(source);
  Six w = connected(in, Tensor::t2, Tensor::v_ppph, Tensor::v_hhhp);
  Six w_ct = in.find(Tensor::j_ppph) ? connected(in, Tensor::t2, Tensor::j_ppph, Tensor::j_hhhp)
                                     : Six(in.sizes());
  Six z =
      ket.doubles == Tensor::t2 ? w : connected(in, ket.doubles, Tensor::v_ppph, Tensor::v_hhhp);
  const auto add_singles = [&](Tensor one, Tensor two) {
    z.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
      z(a, b, c, i, j, k) += ket.factor * (in.at(one, a, i) * in.at(two, b, c, j, k) +
                                           in.at(one, b, j) * in.at(two, a, c, i, k) +
                                           in.at(one, c, k) * in.at(two, a, b, i, j));
    });
  };
  add_singles(ket.singles, Tensor::v_pphh);
  if (in.find(Tensor::fock_ph)) add_singles(Tensor::fock_ph, ket.doubles);
  if (method == Correction::fragment)
    return {.t = closed_shell_share(in, w, z), .bracket_t = closed_shell_share(in, w, w)};

  long double t = 0;
  long double ct = 0;
  long double bracket_t = 0;
  const Complex* eps_h = &in.at(Tensor::eps_h, {});
  const Complex* eps_p = &in.at(Tensor::eps_p, {});
  z.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
    const auto adapted = [&](Six& x) {
      return 4.0 * x(a, b, c, i, j, k) + x(a, b, c, j, k, i) + x(a, b, c, k, i, j) -
             2.0 * (x(a, b, c, i, k, j) + x(a, b, c, j, i, k) + x(a, b, c, k, j, i));
    };
    const double gap = (eps_h[i] + eps_h[j] + eps_h[k] - eps_p[a] - eps_p[b] - eps_p[c]).real();
    const Complex of_z = adapted(z);
    t += (std::conj(w(a, b, c, i, j, k)) * of_z).real() / gap / 3;
    ct += (std::conj(w_ct(a, b, c, i, j, k)) * of_z).real() / gap / 3;
    bracket_t += (std::conj(w(a, b, c, i, j, k)) * adapted(w)).real() / gap / 3;
  });
  return {static_cast<double>(t), static_cast<double>(ct), static_cast<double>(bracket_t)};
}

}  // namespace tercet::test
