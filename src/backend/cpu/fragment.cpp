#include "backend/cpu/fragment.hpp"

#include <cmath>

#include "backend/cpu/energy.hpp"
#include "base/vector_clones.hpp"

namespace tercet::cpu {
namespace {

struct VectorLanes {
  static constexpr int granule = side;
  static constexpr int count = side;

  static void for_each(const auto& visit) {
#pragma omp simd
    for (int lane = 0; lane < count; ++lane) visit(lane);
  }
  static auto inverse_root(auto x) { return 1 / std::sqrt(x); }
};

template <Form F, class Real>
[[gnu::flatten]] TERCET_ALL_VECTOR_CLONES void keep_in_form(const Subtask& subtask,
                                                            const Operands<Real>& operands,
                                                            Real* first) {
  const KeptW<F, side, Real> kept{first, operands.table.no};
  for (std::uint32_t item = 0; item < subtask.occupied.count(); ++item) {
    const Triple ijk = subtask.orbitals_at<F>(item);
    for (std::uint32_t cube = 0; cube < subtask.cubes.count(); ++cube) {
      for (int n = 0; n < (F == Form::closed_shell ? 6 : 1); ++n) {
        Cube<Real> w;
        if constexpr (F == Form::closed_shell) {
          gather(w, subtask, operands.products, subtask.cubes.at(cube), ijk, n);
        } else {
          gather(w, subtask, operands.products, subtask.cubes.at(cube), ijk);
        }
        kept.for_each_place(cube, subtask.among_all(ijk), n, [&](Real* place, Real sign) {
          for (Index line = 0; line < Index{side} * side; ++line)
            store<side>(place + line * side, sign * w.at[line / side][line % side]);
        });
      }
    }
  }
}

template <Form F, int Width, class Real>
[[gnu::flatten]] TERCET_ALL_VECTOR_CLONES void add_share_in_form(const FragmentPass<Real>& pass,
                                                                 double& energy, double& gross) {
  for (std::uint32_t cube = 0; cube < pass.strip.cubes.count(); ++cube) {
    for (std::uint32_t pair = 0; pair < pass.pairs(); ++pair) {
      for (int line = 0; line < side * side; ++line) {
        PairShare<F, Width, VectorLanes, Real>(pass, cube, {0, line % side, line / side}, pair)
            .add_to(energy, gross);
      }
    }
  }
}

}  // namespace

template <class Real>
void keep_w(Form form, const Subtask& subtask, const Operands<Real>& operands, Real* kept) {
  if (form == Form::closed_shell) return keep_in_form<Form::closed_shell>(subtask, operands, kept);
  keep_in_form<Form::antisymmetric>(subtask, operands, kept);
}

template <class Real>
void add_share(Form form, const FragmentPass<Real>& pass, double& energy, double& gross) {
  pass.dispatch(form,
                [&]<Form F, int Width>() { add_share_in_form<F, Width>(pass, energy, gross); });
}

template void keep_w(Form, const Subtask&, const Operands<double>&, double*);
template void keep_w(Form, const Subtask&, const Operands<float>&, float*);
template void add_share(Form, const FragmentPass<double>&, double&, double&);
template void add_share(Form, const FragmentPass<float>&, double&, double&);

}  // namespace tercet::cpu
