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

Six connected(Arrays& in, Tensor ppph, Tensor hhhp) {
  const Sizes n = in.sizes();
  const Complex* t2 = &in.at(Tensor::t2, {});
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

}  // namespace

Energy reference_energy(Source& source) {
  Arrays in(source);
  Six w = connected(in, Tensor::v_ppph, Tensor::v_hhhp);
  Six w_ct =
      in.find(Tensor::j_ppph) ? connected(in, Tensor::j_ppph, Tensor::j_hhhp) : Six(in.sizes());
  Six z = w;
  const auto add_singles = [&](Tensor one, Tensor two) {
    z.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
      z(a, b, c, i, j, k) += in.at(one, a, i) * in.at(two, b, c, j, k) +
                             in.at(one, b, j) * in.at(two, a, c, i, k) +
                             in.at(one, c, k) * in.at(two, a, b, i, j);
    });
  };
  add_singles(Tensor::t1, Tensor::v_pphh);
  if (in.find(Tensor::fock_ph)) add_singles(Tensor::fock_ph, Tensor::t2);

  long double t = 0;
  long double ct = 0;
  const Complex* eps_h = &in.at(Tensor::eps_h, {});
  const Complex* eps_p = &in.at(Tensor::eps_p, {});
  z.for_each([&](Index a, Index b, Index c, Index i, Index j, Index k) {
    const Complex adapted = 4.0 * z(a, b, c, i, j, k) + z(a, b, c, j, k, i) + z(a, b, c, k, i, j) -
                            2.0 * (z(a, b, c, i, k, j) + z(a, b, c, j, i, k) + z(a, b, c, k, j, i));
    const double gap = (eps_h[i] + eps_h[j] + eps_h[k] - eps_p[a] - eps_p[b] - eps_p[c]).real();
    t += (std::conj(w(a, b, c, i, j, k)) * adapted).real() / gap / 3;
    ct += (std::conj(w_ct(a, b, c, i, j, k)) * adapted).real() / gap / 3;
  });
  return {static_cast<double>(t), static_cast<double>(ct)};
}

}  // namespace tercet::test
