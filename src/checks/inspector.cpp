#include "checks/inspector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "checks/forbidden.hpp"
#include "checks/mistakes.hpp"
#include "checks/ranks.hpp"
#include "checks/refusals.hpp"
#include "input/slabs.hpp"
#include "tercet/error.hpp"

namespace tercet::checks {
namespace {

double dot(const std::vector<double>& x, const std::vector<double>& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

std::optional<double> if_finite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

struct Inspector::State {
  Source& source;
  const OrbitalInput& input;
  bool uses_labels;
  const Communicator& comm;
  Sizes sizes = source.sizes();
  bool from_vertex = false;
  std::map<Tensor, Evidence> evidence{};
  std::optional<VertexProbe> probe{};

  /// Every rank has the same entries in the end, whether or not it was given a slab.
  Evidence& evidence_of(Tensor tensor) {
    const auto [entry, is_new] = evidence.try_emplace(tensor);
    Evidence& seen = entry->second;
    if (!is_new) return seen;
    const Tensor role = role_of(tensor);
    const bool is_opposite = set_of(tensor, 0) != set_of(tensor, 1);
    seen.info = source.find(tensor).value();
    seen.survey = Survey(tensor, seen.info, sizes, input.labels,
                         uses_labels && role != Tensor::vertex && !seen.info.packed_length);
    seen.is_derived = from_vertex && is_integral(tensor);
    seen.is_antisymmetrised =
        is_amplitude(tensor)
            ? sizes.reference != Reference::restricted && !is_opposite
            : sizes.reference == Reference::spin_orbital && is_integral(tensor) && !from_vertex;
    const bool is_sure = seen.is_derived && !seen.info.is_complex;  // A matrix times its transpose.
    if ((is_amplitude(tensor) || role == Tensor::v_pphh) && !is_opposite && !is_sure)
      seen.symmetry.emplace();
    if (role == Tensor::v_pphh) {
      seen.pairs.emplace(source, Tensor::t2, tensor, seen.is_antisymmetrised, input);
      if (const Tensor doubles = input.method->ket.amplitudes; doubles != Tensor::t2) {
        seen.more_pairs.emplace(source, doubles, tensor, seen.is_antisymmetrised, input);
      }
    }
    if (role == Tensor::vertex && uses_labels && !probe) probe.emplace(source, input.labels);
    if (has_three_alike(tensor) && !from_vertex && sizes.no == sizes.no_beta &&
        sizes.nv == sizes.nv_beta) {
      seen.potential.bins.resize(2 * sizes.no * sizes.nv);
    }
    return seen;
  }

  void add_energies(Findings& findings) const {
    const Orbitals& orbitals = input.orbitals;
    const double spins = sizes.reference == Reference::restricted ? 2 : 1;
    double ccsd = spins * dot(orbitals.fock, orbitals.t1);
    findings.energy_fock = ccsd;
    findings.is_hartree_fock = is_hartree_fock(orbitals);
    double mp2 = 0;
    for (const auto& [tensor, seen] : evidence) {
      if (!seen.pairs) continue;
      ccsd += seen.pairs->energy_ccsd();
      mp2 += seen.pairs->energy_mp2();
    }
    findings.energy_ccsd = if_finite(ccsd);
    findings.energy_mp2 = if_finite(mp2);
    findings.t1_diagnostic = if_finite(t1_diagnostic(dot(orbitals.t1, orbitals.t1), orbitals));
  }
};

Inspector::Inspector(Source& source, const OrbitalInput& input, bool uses_labels,
                     const Communicator& comm)
    : state_(new State{source, input, uses_labels && input.labels.group.size() > 1, comm}) {}

Inspector::~Inspector() = default;

void Inspector::take(const Slab& slab, passes::Walker& walker) {
  if (slab.values.empty()) return;
  State& state = *state_;
  Evidence& seen = state.evidence_of(slab.tensor);
  seen.survey.add(slab, walker);
  if (seen.symmetry) seen.symmetry->add(slab, walker);
  if (seen.pairs) seen.pairs->take(slab, walker);
  if (seen.more_pairs) seen.more_pairs->take(slab, walker);
  if (role_of(slab.tensor) == Tensor::vertex && state.probe) state.probe->add(slab, walker);
  if (seen.potential.bins.empty()) return;
  seen.potential.add(walker, slab, passes::Potential{{}, extents(slab.tensor, state.sizes)[1]});
}

void Inspector::finish(Tensor tensor, const Digest& of_all_ranks, passes::Walker& walker) {
  State& state = *state_;
  const Communicator& comm = state.comm;
  state.from_vertex |= role_of(tensor) == Tensor::vertex;
  if (Box{{}, extents(tensor, state.sizes)}.size() == 0) return;
  comm.together(operation, [&] { state.evidence_of(tensor).largest = of_all_ranks.largest; });
  Evidence& seen = state.evidence_of(tensor);
  if (!seen.is_derived) agree_on_sample(state.source, tensor, state.input.labels, comm);
  seen.survey.merge(comm);
  if (seen.symmetry) seen.symmetry->merge(comm);
  if (!seen.potential.bins.empty()) seen.potential.merge(comm, operation);
  comm.together(operation, [&] { require_symmetry(tensor, seen, state.sizes); });
  if (seen.pairs) seen.pairs->finish(walker, comm);
  if (seen.more_pairs) seen.more_pairs->finish(walker, comm);
}

Findings Inspector::findings() {
  State& state = *state_;
  std::map<Tensor, Squares> squares;
  if (state.probe) {
    squares[blocks_of(Tensor::v_ppph, state.sizes.reference).front()] =
        state.probe->finish(state.comm);
  }
  Findings findings;
  state.comm.together(operation, [&] {
    state.add_energies(findings);
    if (state.source.is_physical()) {
      findings.warnings = find_mistakes(state.evidence, state.input, state.sizes);
    }
    if (!state.uses_labels) return;
    for (const auto& [tensor, seen] : state.evidence) {
      squares[tensor] = {seen.survey.squared_norm(), seen.survey.squared_forbidden()};
    }
    findings.broken_labels = judge_labels(squares, state.source, state.input);
  });
  // The ranks may call their files by different names.
  broadcast(findings.warnings, state.comm);
  state.comm.broadcast(findings.broken_labels, 0, operation);
  findings.is_physical = state.source.is_physical();
  return findings;
}

Findings energies_of(Source& source, const OrbitalInput& input, bool from_vertex) {
  const Communicator alone;
  passes::Walker walker;
  passes::Room room;
  Inspector::State state{source, input, false, alone};
  state.from_vertex = from_vertex;
  for (const Tensor tensor : blocks_of(Tensor::v_pphh, state.sizes.reference)) {
    if (Box{{}, extents(tensor, state.sizes)}.size() == 0) continue;
    Evidence& seen = state.evidence_of(tensor);
    const Parts parts = Parts::of(source, tensor, input.labels);
    for_each_slab(parts, seen.info.row_major, [&](const Part& part, const Box& box) {
      seen.pairs.value().take(walker.read(source, tensor, seen.info, part, box, room), walker);
    });
    seen.pairs.value().finish(walker, alone);
  }
  Findings findings;
  state.add_energies(findings);
  return findings;
}

void judge_record(const Calculation& recorded, Findings& findings,
                  std::optional<double> solver_error) {
  constexpr double rounding = 1e-7;  // Of a number that was copied from a log.
  constexpr double loose = 1e-5;     // What the other program's convergence may have left.
  if (!recorded.energy_ccsd || !findings.energy_ccsd) return;
  const double found =
      *findings.energy_ccsd - (recorded.ccsd_has_fock_term ? 0 : findings.energy_fock.value_or(0));
  const bool is_solved = solver_error.has_value();
  const double limit =
      is_solved ? loose + *solver_error : recorded.ccsd_tolerance.value_or(rounding);
  if (std::abs(*recorded.energy_ccsd - found) <= limit) return;
  if (recorded.ccsd_tolerance && !is_solved) {
    throw InputError(fmt::format(
        "the amplitudes do not belong to the integrals: together they give a correlation energy of "
        "{:.10f} Hartree, but the calculation records {:.10f}. If the geometry, the orbitals or "
        "the frozen ones have changed since CCSD ran, run it again; a folder's files must be of "
        "one run",
        found, *recorded.energy_ccsd));
  }
  findings.warnings.push_back(fmt::format(
      "the tensors give a correlation energy of {:.10f} Hartree, but the calculation records "
      "{:.10f} (a folder's record is its Calculation.yaml); {}",
      found, *recorded.energy_ccsd,
      is_solved ? "if it is of a cell or of orbitals that are not canonical, check that the input "
                  "has FockHH and FockPP"
                : "check that all files come from one run, and that --method is that run's"));
}

std::optional<std::string> judge_breakdown(double energy_t, const Findings& findings) {
  const double ccsd = findings.energy_ccsd.value_or(0);
  if (!findings.is_physical || ccsd >= 0 || energy_t >= 0.1 * (ccsd + energy_t)) return {};
  return fmt::format(
      "the triples are {:.0f}% of the correlation energy; above 10% one determinant is a poor "
      "reference, as for a broken bond, and the correction is not reliable",
      100 * energy_t / (ccsd + energy_t));
}

std::optional<std::string> judge_energy(double energy_t, const Findings& findings) {
  // The singles' share has either sign, and may win where (T) is next to nothing.
  const double slight = 1e-7 + 1e-3 * std::abs(findings.energy_ccsd.value_or(0));
  if (!findings.is_physical || energy_t <= slight) return {};
  return fmt::format(
      "the (T) energy is positive, {:.3g} Hartree, which is rare in a real system; check the sign "
      "and the layout of t1 and of the integrals, and the orbital energies",
      energy_t);
}

}  // namespace tercet::checks
