#include "input/plain_energy.hpp"

#include <algorithm>
#include <array>

#include "input/arrays.hpp"

namespace tercet::test {
namespace {

using Value = Arrays::Value;
using Order = std::array<std::size_t, 3>;

/// X of the virtuals (a,b,c) and the occupied (i,j,k), summed over the orders of the three pairs.
Value connected(Arrays& in, const Axes& abc, const Axes& ijk) {
  Value w;
  Order n{0, 1, 2};
  do {
    const auto [a, b, c] = std::array{abc[n[0]], abc[n[1]], abc[n[2]]};
    const auto [i, j, k] = std::array{ijk[n[0]], ijk[n[1]], ijk[n[2]]};
    for (Index e = 0; e < in.sizes().nv; ++e) {
      w += in.at(Tensor::t2, {a, e, i, j}) * in.at(Tensor::v_ppph, {b, c, e, k});
    }
    for (Index l = 0; l < in.sizes().no; ++l) {
      w -= in.at(Tensor::t2, {a, b, i, l}) * std::conj(in.at(Tensor::v_hhhp, {j, k, l, c}));
    }
  } while (std::next_permutation(n.begin(), n.end()));
  return w;
}

Value disconnected(Arrays& in, const Axes& abc, const Axes& ijk) {
  Value sum;
  for (const Order n : {Order{0, 1, 2}, Order{1, 0, 2}, Order{2, 0, 1}}) {
    const Axes single{abc[n[0]], ijk[n[0]]};
    const Axes pair{abc[n[1]], abc[n[2]], ijk[n[1]], ijk[n[2]]};
    sum += in.at(Tensor::t1, single) * in.at(Tensor::v_pphh, pair);
    if (in.find(Tensor::fock_ph)) sum += in.at(Tensor::fock_ph, single) * in.at(Tensor::t2, pair);
  }
  return sum;
}

}  // namespace

double plain_energy(Source& source) {
  Arrays in(source);
  const Index no = in.sizes().no;
  const Index nv = in.sizes().nv;
  const std::vector<Axes> occupied = indices_of({{}, {no, no, no, 1}}, false);
  double energy = 0;
  for (const Axes& abc : indices_of({{}, {nv, nv, nv, 1}}, false)) {
    std::map<Axes, Value> w;
    std::map<Axes, Value> z;
    for (const Axes& ijk : occupied) {
      w[ijk] = connected(in, abc, ijk);
      z[ijk] = w[ijk] + disconnected(in, abc, ijk);
    }
    for (const Axes& ijk : occupied) {
      const auto [i, j, k] = std::array{ijk[0], ijk[1], ijk[2]};
      const Value adapted = 4.0 * z[ijk] + z[{j, k, i}] + z[{k, i, j}] -
                            2.0 * (z[{i, k, j}] + z[{j, i, k}] + z[{k, j, i}]);
      Value gap;
      for (std::size_t n = 0; n < 3; ++n) {
        gap += in.at(Tensor::eps_h, {ijk[n]}) - in.at(Tensor::eps_p, {abc[n]});
      }
      energy += (std::conj(w[ijk]) * adapted).real() / gap.real() / 3;
    }
  }
  return energy;
}

}  // namespace tercet::test
