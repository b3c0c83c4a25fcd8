#include "theory/lambda.hpp"

#include <algorithm>

#include "tensor/adjoint.hpp"

namespace tercet::theory {
namespace {

using tensor::Expression;

/// E + Λ·r, with each residual weighted as in the solver's energy, where t stands for Λ.
std::vector<Expression> lagrangian(const Indices& x, const Ccsd& ccsd, const Amplitudes& l) {
  const tensor::Indexed r2 = ccsd.r.doubles("aibj");
  std::vector sum = ccsd.products;
  sum.push_back(x.spins * conj(l.singles("ai")) * ccsd.r.singles("ai"));
  sum.push_back((x.is_closed_shell() ? 2 : 0.25) * conj(l.doubles("aibj")) * r2);
  if (x.is_closed_shell()) sum.push_back(-1 * conj(l.doubles("ajbi")) * r2);
  return sum;
}

/// Undoes those weights.
Table unweighted(const Indices& x, const Amplitudes& slope, const Amplitudes& r) {
  Table rows{r.singles("ai") = 1.0 / x.spins * slope.singles("ai"),
             r.doubles("aibj") = (x.is_closed_shell() ? 2.0 / 3 : 4) * slope.doubles("aibj")};
  if (x.is_closed_shell()) rows.push_back(r.doubles("aibj") += 1.0 / 3 * slope.doubles("ajbi"));
  return rows;
}

}  // namespace

Lambda::Lambda(const Indices& x, Stored stored, bool differentiates)
    : ccsd(x, stored),
      l(x, "l"),
      d_t(x, "d_t"),
      d_fock(x, "d_F"),
      d_vertex(x, "d_B"),
      kept(ccsd.kept) {
  kept.insert(kept.end(), {l.singles, l.doubles, d_t.singles, d_t.doubles});
  const auto virtuals = ccsd.t.singles.shape().axes.front();
  tensor::Adjoint adjoint(tensor::joined({ccsd.integrals, ccsd.energy, ccsd.residuals}),
                          [&](const BlockTensor& tensor) {
                            return std::ranges::count(tensor.shape().axes, virtuals) > 2;
                          });
  const std::vector<Expression> number = lagrangian(x, ccsd, l);

  const Amplitudes slope(x, "slope");
  residuals = tensor::joined(
      {{slope.singles("ai") = d_t.singles("ai"), slope.doubles("aibj") = d_t.doubles("aibj")},
       adjoint.reverse(number, {{ccsd.t.singles, slope.singles}, {ccsd.t.doubles, slope.doubles}}),
       unweighted(x, slope, ccsd.r)});

  if (differentiates) {
    // The table makes the Fock matrix's ov of its vo.
    tensor::Adjoint::Inputs inputs{
        {ccsd.fock.oo, d_fock.oo}, {ccsd.fock.vo, d_fock.vo}, {ccsd.fock.vv, d_fock.vv}};
    for (std::size_t n = 0; n < d_vertex.blocks().size(); ++n) {
      inputs.emplace(ccsd.vertex.blocks()[n], d_vertex.blocks()[n]);
      kept.insert(kept.end(), {d_fock.blocks()[n], d_vertex.blocks()[n]});
    }
    derivatives = adjoint.reverse(number, inputs);
  }
  intermediates = adjoint.forward();
  kept.insert(kept.end(), adjoint.saved().begin(), adjoint.saved().end());
}

}  // namespace tercet::theory
