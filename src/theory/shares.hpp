#pragma once

#include "theory/ccsd.hpp"

namespace tercet::theory {

/// The correlation energy as a matrix over one occupied index of the amplitudes and that of the
/// integrals. Its product with a fragment's projector is the fragment's share.
struct Shares {
  Shares(const Indices& x, const Ccsd& ccsd)
      : projector(x.tensor("projector", "ik")),
        spin(x.tensor("spin", "jl")),
        total(x.tensor("total", "ik")),
        opposite(x.tensor("opposite", "ik")) {
    const BlockTensor& t1 = ccsd.t.singles;
    const Vertex& b = ccsd.vertex;
    const BlockTensor tau = x.tensor("tau", "aibj", {.keeps_spins = true});
    const BlockTensor z = x.tensor("z", "Qai");
    const double half = x.spins / 2.0;
    // clang-format off
    table = {
      total("ik")    = half * ccsd.field("ak") * t1("ai"),
      total("ik")   += half * b.vo("Qak") * ccsd.y("Qai"),
      tau("aibj")    = ccsd.t.doubles("aibj"),
      tau("aibj")   += t1("ai") * t1("bj"),
      z("Qai")       = tau("aibj") * b.ov("Qjb"),
      opposite("ik") = half * half * b.ov("Qka") * z("Qai"),
    };
    if (x.is_closed_shell()) return;
    // The product of two electrons' spins tells the pairs of one spin from the others.
    const BlockTensor turned = x.tensor("turned", "Qia");
    table = tensor::joined({table, {
      turned("Qjb")   = spin("jl") * b.ov("Qlb"),
      z("Qai")        = tau("aibj") * turned("Qjb"),
      opposite("ik") -= half * half * turned("Qka") * z("Qai"),
    }});
    // clang-format on
  }

  BlockTensor projector;
  BlockTensor spin;  ///< Diagonal: 1 for α, and −1 for β.
  BlockTensor total;
  BlockTensor opposite;  ///< The part of the pairs of opposite spins.
  Table table;           ///< After `Ccsd::energy`.

  [[nodiscard]] std::vector<BlockTensor> kept() const { return {projector, spin, total, opposite}; }
};

}  // namespace tercet::theory
