#include "checks/hamiltonian.hpp"

#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <numeric>

#include "checks/digest.hpp"
#include "checks/evidence.hpp"
#include "checks/forbidden.hpp"
#include "checks/ranks.hpp"
#include "input/box_walk.hpp"
#include "input/slabs.hpp"
#include "tercet/error.hpp"

namespace tercet::checks {
namespace {

using Complex = std::complex<double>;

/// Calls `visit(block, p, q, f[p,q], f[q,p])` for each element of the given blocks of a role.
template <class Visit>
void for_each_element(const Source& source, Tensor role, const std::vector<double>& joined,
                      Visit visit) {
  const Sizes sizes = source.sizes();
  const Index rows = role == Tensor::fock_hh ? sizes.no + sizes.no_beta : sizes.nv + sizes.nv_beta;
  for (const Tensor block : blocks_of(role, sizes.reference)) {
    const Box all{{}, extents(block, sizes)};
    const auto at = [&](Index p, Index q) {
      return element_of(joined, rows, first_orbital(block, 0, sizes) + p,
                        first_orbital(block, 1, sizes) + q);
    };
    for (Index n = 0; n < all.size() && source.find(block); ++n) {
      const auto [p, q, r, s] = nth_element_of(all, false, n);
      visit(block, p, q, at(p, q), role == Tensor::fock_ph ? 0 : at(q, p));
    }
  }
}

void require_fock(const Source& source, const OrbitalInput& input, bool for_triples) {
  constexpr double rounding = 1e-8;
  const auto check = [&](Tensor block, Index p, Index q, Complex value, Complex mirrored) {
    const auto refuse = [&](std::string_view expected) {
      throw InputError(
          fmt::format("{}: found a magnitude of {:.3g} at [{},{}] (counted from 0), {}",
                      source.find(block)->name, std::abs(value), p, q, expected));
    };
    if (std::abs(value - std::conj(mirrored)) > rounding * std::max(1.0, std::abs(value)))
      refuse("and not its conjugate across the diagonal; expected a Hermitian matrix");
    if (for_triples && p != q && std::abs(value) > unconverged_fock)
      refuse("but triples need orbitals that make this block diagonal; rotate them first");
  };
  for_each_element(source, Tensor::fock_hh, input.fock_hh, check);
  for_each_element(source, Tensor::fock_pp, input.fock_pp, check);
}

/// Γ[G,a,i] and Γ[G,i,a] are equal for real orbitals. On a full grid they have one norm over G.
void require_vertex(Source& source, Tensor vertex) {
  const Sizes sizes = source.sizes();
  const TensorInfo info = source.find(vertex).value();
  const Index no = sizes.occupied(set_of(vertex, 1));
  const Index nv = sizes.virtuals(set_of(vertex, 1));
  if (no == 0 || nv == 0) return;
  // The first and the last orbitals show a wrong layout, and a file that was cut short.
  const Parts whole = Parts::whole(vertex, sizes);
  const auto line = [&](Index p, Index q) {
    std::vector<double> values;
    read_slab(source, vertex, info, whole.at(0), {{0, p, q, 0}, {sizes.naux, 1, 1, 1}}, values);
    return values;
  };
  const auto squares = [](const std::vector<double>& x) {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  };
  double all = 0;
  double defect = 0;
  for (const Index i : {Index{0}, no / 2, no - 1}) {
    for (const Index a : {no, no + nv / 2, no + nv - 1}) {
      std::vector<double> x = line(a, i);
      const std::vector<double> y = line(i, a);
      const double norms = std::pow(std::sqrt(squares(x)) - std::sqrt(squares(y)), 2);
      all += squares(x) + squares(y);
      std::ranges::transform(x, y, x.begin(), std::minus{});
      defect += info.is_complex && !sizes.half_grid ? norms : squares(x);
    }
  }
  if (!(defect > tolerance * tolerance * all + noise * noise)) return;
  throw InputError(fmt::format(
      "{}: expected the symmetry between [G,p,q] and [G,q,p] of a Coulomb vertex, found it broken "
      "by about {:.2g} of the norm; check {}, the order of the indices, halfGrid, and that the "
      "file was written to its end",
      info.name, std::sqrt(defect / all), layout_of(info)));
}

}  // namespace

void require_hamiltonian(Source& source, const OrbitalInput& input, bool for_triples,
                         const Communicator& comm) {
  comm.together(operation, [&] { require_fock(source, input, for_triples); });
  for (const Tensor vertex : blocks_of(Tensor::vertex, source.sizes().reference)) {
    if (Box{{}, extents(vertex, source.sizes())}.size() == 0) continue;
    agree_on_sample(source, vertex, input.labels, comm);
    comm.together(operation, [&] { require_vertex(source, vertex); });
  }
}

std::string judge_labels_of_hamiltonian(Source& source, const OrbitalInput& input,
                                        bool for_derivatives, Device& device,
                                        const Communicator& comm) {
  const Sizes sizes = source.sizes();
  const std::vector<Tensor> vertices = blocks_of(Tensor::vertex, sizes.reference);
  passes::Walker walker(device);
  passes::Room room;
  VertexProbe probe(source, input.labels);
  comm.together(operation, [&] {
    for (const Tensor vertex : vertices) {
      const TensorInfo info = source.find(vertex).value();
      const Parts whole = Parts::whole(vertex, sizes);
      Index turn = 0;
      for_each_slab(whole, info.row_major, [&](const Part& part, const Box& box) {
        if (turn++ % comm.size() == comm.rank())
          probe.add(walker.read(source, vertex, info, part, box, room), walker);
      });
      walker.wait();
    }
  });
  // What is forbidden moves the energy in second order: by less than these squares, in Hartree.
  // The limit lets the errors of a Cholesky vertex pass, which have no symmetry. The derivatives
  // move in first order.
  const Squares integrals = probe.finish(comm);
  std::map<Tensor, double> shifts{{vertices[0], integrals.forbidden / (integrals.all + noise)}};
  const auto add = [&](Tensor block, Index p, Index q, Complex value, Complex /*mirrored*/) {
    if (input.labels.along(block, 0)[p] != input.labels.along(block, 1)[q])
      shifts[block] += 10 * std::norm(value);
  };
  for_each_element(source, Tensor::fock_hh, input.fock_hh, add);
  for_each_element(source, Tensor::fock_ph, input.orbitals.fock, add);
  for_each_element(source, Tensor::fock_pp, input.fock_pp, add);
  const auto& [worst, shift] =
      *std::ranges::max_element(shifts, {}, [](auto& x) { return x.second; });
  std::string verdict;
  if (shift > (for_derivatives ? 1e-12 : 3e-8)) {
    verdict = fmt::format(
        "{}: {} does not vanish where the labels forbid it, so the labels are not used; check "
        "them, and whether the SCF broke the symmetry",
        source.find(worst)->name, tensor_description(worst));
  }
  comm.broadcast(verdict, 0, operation);
  return verdict;
}

}  // namespace tercet::checks
