#include "engine/ccsd_step.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "checks/digest.hpp"
#include "checks/hamiltonian.hpp"
#include "engine/methods.hpp"
#include "input/shape.hpp"
#include "input/slabs.hpp"
#include "solver/ccsd.hpp"

namespace tercet {
namespace {

constexpr std::string_view what = "CCSD";

/// For a vertex whose norm is not finite: throws InputError, if it can with the element's place.
[[noreturn]] void refuse_vertex(Source& source) {
  std::vector<double> buffer;
  for (const Tensor vertex : blocks_of(Tensor::vertex, source.sizes().reference)) {
    const TensorInfo info = source.find(vertex).value();
    const Parts whole = Parts::whole(vertex, source.sizes());
    for_each_slab(whole, info.row_major, [&](const Part& part, const Box& box) {
      checks::digest_of(read_slab(source, vertex, info, part, box, buffer), source.sizes());
    });
  }
  throw InputError("the vertex or the Fock matrix holds values too large to multiply");
}

void require_real(const Source& source) {
  for (const Tensor tensor : tensors_of(source.sizes().reference)) {
    if (const auto info = source.find(tensor); info && info->is_complex) {
      throw InputError(
          fmt::format("{}: found complex values in {}, but the derivatives take real ones",
                      info->name, tensor_description(tensor)));
    }
  }
}

}  // namespace

CcsdStep::CcsdStep(const Setting& setting, std::span<const Recipe> recipes)
    : Setting(setting),
      input_(checks::read_fock_matrix(source, comm, options)),
      iterations_(setting, input_, Iterations::Of::ccsd) {
  // Those of the orbital energies come again before the triples.
  if (!options.triples) supervisor.doubt_input(input_.warnings);
  checks::require_hamiltonian(source, input_, options.triples, comm);
  const Labels labels = sound_labels();
  const Machine machine = context.machine();
  comm.together("the plan", [&] {
    if (options.derivatives) require_real(source);
    check_rooms();
    const Prelude& prelude = prelude_.emplace(source, options, labels, machine);
    if (!options.triples) return;
    Machine left = prelude.left;
    const Plans plans = make_plans(methods_of(recipes, labels), left, constraints_of(options));
    left.memory -= plans.exact.sum_bytes;
    if (options.derivatives) solver::plan_lambda(indices(), true, left);
  });
}

Labels CcsdStep::sound_labels() {
  Labels labels = labels_to_use(input_.labels, source.sizes(), options.symmetry);
  if (labels.group.size() == 1) return labels;
  const std::string broken = checks::judge_labels_of_hamiltonian(
      source, input_, options.derivatives, context.device(), comm);
  if (broken.empty()) return labels;
  supervisor.doubt_input({broken});
  return Labels::none(source.sizes());
}

void CcsdStep::check_rooms() const {
  const bool is_complex = solver::has_complex_amplitudes(source);
  for (const Tensor tensor : blocks_of(needs_of(options).results, source.sizes().reference)) {
    const Index found = std::ssize(source.room_for(tensor));
    const Index expected = Box{{}, extents(tensor, source.sizes())}.size() * (is_complex ? 2 : 1);
    if (found == 0 || found == expected) continue;
    throw InputError(fmt::format("the output {} has room for {} doubles; expected {}, as it is {}",
                                 tensor_name(tensor), found, expected,
                                 is_complex ? "complex" : "real"));
  }
}

std::shared_ptr<Source> CcsdStep::solve(Report& report) {
  const Stopwatch clock;
  describe(prelude_.value(), source.sizes(), report);
  report.precision = options.precision;
  report.has_fock = !input_.orbitals.fock.empty();
  supervisor.announce_ccsd(report);
  solver::Ccsd ccsd(plan(), source, input_, context);
  if (!std::isfinite(std::reduce(ccsd.input_norms().begin(), ccsd.input_norms().end())))
    comm.together(what, [&] { refuse_vertex(source); });
  if (const double mp2 = ccsd.mp2_energy(); std::isfinite(mp2))
    findings_.energy_mp2 = mp2 / real(report.cells);
  const auto enter_shares = [&](std::optional<double>& total, std::optional<double>& opposite) {
    if (!method_of(options).projects) return;
    const auto [of_all, of_opposite] = ccsd.shares();
    total = of_all / real(report.cells);
    if (report.reference != Reference::spin_orbital) opposite = of_opposite / real(report.cells);
  };
  if (findings_.energy_mp2) enter_shares(report.fragment_mp2, report.fragment_mp2_os);

  const std::shared_ptr<Source> results = iterations_.run(ccsd);
  const Iteration& last = iterations_.last();
  report.ccsd_converged = iterations_.has_converged();
  report.ccsd_iterations = last.number;
  report.ccsd_iterations_resumed = iterations_.resumed();
  report.ccsd_residual = last.residual;
  report.interrupted = !report.ccsd_converged && supervisor.is_stopped();
  if (report.ccsd_converged) findings_.energy_ccsd = last.energy;
  if (report.ccsd_converged) enter_shares(report.fragment_ccsd, report.fragment_ccsd_os);
  report.ccsd_error = iterations_.error();
  findings_.t1_diagnostic = ccsd.t1_diagnostic();
  findings_.is_physical = source.is_physical();
  findings_.is_hartree_fock = checks::is_hartree_fock(input_.orbitals);
  report.ccsd_seconds = comm.reduced(Communicator::Op::max, clock.seconds(), what);
  checks::judge_record(calculation, findings_, report.ccsd_error);
  supervisor.doubt_input(std::exchange(findings_.warnings, {}));
  return report.ccsd_converged ? results : nullptr;
}

Options CcsdStep::options_for_triples() const {
  Options rest = options;
  rest.symmetry = indices()->has_labels();
  // A checkpoint has the tasks' energies, but not their derivatives.
  if (options.derivatives) rest.checkpoint = false;
  return rest;
}

}  // namespace tercet
