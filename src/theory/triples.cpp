#include "theory/triples.hpp"

namespace tercet::theory {
namespace {

using tensor::Indexed;
using tensor::joined;

/// For a derivative by `factor` times (pq|rs).
Table to_vertex(const Lambda& lambda, const Indexed& by, double factor, const std::string& pqrs) {
  const Vertex& b = lambda.ccsd.vertex;
  const Vertex& d = lambda.d_vertex;
  return {d(pqrs[0], pqrs[1]) += factor * by * b(pqrs[2], pqrs[3]),
          d(pqrs[2], pqrs[3]) += factor * by * b(pqrs[0], pqrs[1])};
}

/// `pq` are two letters of one kind, of which the second is in none of the inputs below.
Table rotation(const Indices& x, const Lambda& lambda, const BlockTensor& d_fock,
               const BlockTensor& gaps, const std::string& pq) {
  const Ccsd& ccsd = lambda.ccsd;
  const Vertex& d = lambda.d_vertex;
  const std::vector<std::pair<Indexed, BlockTensor>> inputs{
      {lambda.d_t.singles("ai"), ccsd.t.singles},
      {lambda.d_t.doubles("aibj"), ccsd.t.doubles},
      {lambda.d_fock.vo("ai"), ccsd.fock.vo},
      {d.oo("Qij"), ccsd.vertex.oo},
      {d.ov("Qia"), ccsd.vertex.ov},
      {d.vo("Qai"), ccsd.vertex.vo},
      {d.vv("Qab"), ccsd.vertex.vv}};
  const BlockTensor turn = x.tensor("turn", pq);  // The derivative by mixing q into p.
  Table rows;
  for (const auto& [by, value] : inputs) {
    for (const char p : by.term.letters) {
      if (Indices::range_of(p) != Indices::range_of(pq[1])) continue;
      std::string mixed = by.term.letters;
      mixed[mixed.find(p)] = pq[1];
      rows.emplace_back(turn({p, pq[1]}).term, rows.empty() ? Write::assign : Write::add,
                        by * value(mixed));
    }
  }
  const BlockTensor slope = x.tensor("slope", pq);
  return joined({rows,
                 {slope(pq) = 0.5 * turn(pq), slope(pq) -= 0.5 * turn({pq[1], pq[0]}),
                  slope(pq) /= gaps(pq), d_fock(pq) += slope(pq)}});
}

}  // namespace

TriplesAdjoint::TriplesAdjoint(const Indices& x, const Lambda& lambda)
    : doubles{x.tensor("t2'", "aibj"), {}},
      pphh{x.tensor("pphh'", "aibj"), {}},
      hhhp{x.tensor("hhhp'", "ailj"), {}},
      gaps{x.tensor("gaps", "ij"), x.tensor("gaps", "ab")} {
  doubles.table = symmetrised(x, lambda.d_t.doubles, doubles.from);
  pphh.table = to_vertex(lambda, pphh.from("aibj"), 1, "aibj");
  hhhp.table = to_vertex(lambda, hhhp.from("ailj"), -1, "jlia");
  if (!x.is_closed_shell()) {
    pphh.table = joined({pphh.table, to_vertex(lambda, pphh.from("aibj"), -1, "biaj")});
    hhhp.table = joined({hhhp.table, to_vertex(lambda, hhhp.from("ailj"), 1, "ilja")});
  }
  off_diagonal = joined({rotation(x, lambda, lambda.d_fock.oo, gaps[0], "mn"),
                         rotation(x, lambda, lambda.d_fock.vv, gaps[1], "ef")});
}

}  // namespace tercet::theory
