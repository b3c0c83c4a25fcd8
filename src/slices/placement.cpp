#include "slices/placement.hpp"

namespace tercet {
namespace {

/// Γ[G,p,q] gives the factors of ⟨bc|ek⟩: Γ[c,k], and Γ[e,b] on a full grid or Γ[b,e] on a half.
std::vector<Placement> vertex_placements(const Problem& problem) {
  const Index no = problem.no;
  const Index nv = problem.nv;
  const Box both_virtual{{0, no, no, 0}, {problem.naux, nv, nv, 1}};
  const Box virtual_occupied{{0, no, 0, 0}, {problem.naux, nv, no, 1}};
  return {{Kind::vertex, problem.full_grid ? std::array{2, 1, 0, 3} : std::array{1, 2, 0, 3},
           both_virtual},
          {Kind::vertex, {1, 2, 0, 3}, virtual_occupied, nv}};
}

}  // namespace

std::vector<Tensor> tensors_to_load(const Problem& problem) {
  // The small ones come first, so that a wrong layout is found before the long read.
  std::vector tensors{Tensor::t2, Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph};
  if (problem.from_vertex()) tensors = {Tensor::t2, Tensor::vertex, Tensor::v_pphh, Tensor::v_hhhp};
  if (problem.ct) tensors.insert(tensors.end(), {Tensor::j_hhhp, Tensor::j_ppph});
  return tensors;
}

std::vector<Placement> placements(Tensor tensor, const Layout& layout, const Scales& scales) {
  const Problem& problem = layout.problem;
  const Box all{{}, extents(tensor, {problem.no, problem.nv})};
  const double t = scales.amplitudes;
  const double v = scales.integrals;
  const Index holes = problem.nv;  // Where l begins in κ.
  switch (tensor) {
    case Tensor::t2: {
      const auto left = [&](Kind kind) { return Placement{kind, {0, 2, 3, 1}, all, 0, {t, t}}; };
      const auto right = [&](Kind kind) {
        return Placement{kind, {0, 1, 3, 2}, all, holes, {t, t}};
      };
      std::vector uses{left(Kind::left)};
      if (!problem.from_vertex()) uses.push_back(right(Kind::right));
      if (problem.ct) uses.insert(uses.end(), {left(Kind::left_j), right(Kind::right_j)});
      if (layout.pair_layers() == 2) {
        uses.push_back({Kind::pair, {0, 1, 2, 3}, all, problem.planes(), {t, t}});
      }
      return uses;
    }
    case Tensor::v_pphh:
      return {{Kind::pair, {0, 1, 2, 3}, all, 0, {v, v}}};
    case Tensor::v_hhhp:
    case Tensor::j_hhhp:  // −conj⟨ji|la⟩
      return {{tensor == Tensor::v_hhhp ? Kind::left : Kind::left_j,
               {3, 1, 0, 2},
               all,
               holes,
               {-v, v}}};
    case Tensor::v_ppph:
    case Tensor::j_ppph:
      return {
          {tensor == Tensor::v_ppph ? Kind::right : Kind::right_j, {0, 1, 3, 2}, all, 0, {v, v}}};
    case Tensor::vertex:
      return vertex_placements(problem);
    default:
      return {};
  }
}

}  // namespace tercet
