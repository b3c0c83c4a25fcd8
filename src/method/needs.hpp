#pragma once

#include <algorithm>
#include <vector>

#include "method/tensors.hpp"

namespace tercet {

/// Which tensors a run reads.
struct Needs {
  /// Those that it cannot do without, but for the integrals or the vertex.
  std::vector<Tensor> roles{Tensor::eps_h, Tensor::eps_p, Tensor::t1, Tensor::t2};
  Integrals integrals = Integrals::automatic;
  bool solves = false;            ///< For the amplitudes, of which it may take a guess.
  bool reads_vertex = false;      ///< Even if the integrals are stored ones.
  std::vector<Tensor> results{};  ///< The roles that it can give out.

  [[nodiscard]] bool requires_role(Tensor role) const {
    return std::ranges::count(roles, role) > 0;
  }

  [[nodiscard]] bool may_read(Tensor tensor) const {
    const Tensor role = role_of(tensor);
    if (role == Tensor::vertex) return integrals != Integrals::stored || reads_vertex;
    if (is_integral(role)) return integrals != Integrals::vertex;
    if (solves && is_fock(role)) return true;
    if (is_amplitude(role) && std::ranges::count(results, role) > 0) return true;
    return role == Tensor::fock_ph || is_about_labels(role) || requires_role(role);
  }

  /// Where the input lacks the intermediates of (cT), what they can be made from.
  template <class Has>
  [[nodiscard]] Needs given(Has has) const {
    Needs needs = *this;
    if (!requires_role(Tensor::j_ppph) || has(Tensor::j_hhhp) || has(Tensor::j_ppph)) return needs;
    if (has(Tensor::dressed_ppph)) {
      std::ranges::copy(dressed_integrals, std::back_inserter(needs.roles));
    } else if (!(needs.reads_vertex = has(Tensor::vertex))) {
      return needs;
    }
    std::erase_if(needs.roles, is_intermediate);
    return needs;
  }
};

}  // namespace tercet
