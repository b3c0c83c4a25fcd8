#include "api/call.hpp"
#include "api/caller_source.hpp"
#include "api/offers.hpp"
#include "checks/forbidden.hpp"
#include "checks/inspector.hpp"
#include "engine/methods.hpp"
#include "engine/request.hpp"
#include "engine/supervisor.hpp"
#include "input/folder_output.hpp"
#include "input/shape.hpp"
#include "solver/intermediates.hpp"
#include "solver/vertex_integrals.hpp"

namespace tercet {
namespace {

/// As a run would, but before the folder waits in a queue, or replaces a sound one.
void refuse_stale_amplitudes(Source& source, const Options& options) {
  const Calculation recorded = source.calculation();
  if (!recorded.ccsd_tolerance || options.solve_ccsd || is_empty(source.sizes())) return;
  const bool from_vertex = possible_recipes(source, options).front().from_vertex();
  const std::unique_ptr<Source> made = from_vertex ? integrals_from_vertex(source) : nullptr;
  checks::Findings findings = checks::energies_of(
      made ? *made : source, checks::read_orbitals(source, Communicator(), options), from_vertex);
  findings.divide_among(recorded.cells.value_or(1));
  checks::judge_record(recorded, findings);
}

}  // namespace

void export_input(Input input, const Options& given, const Observer& observer,
                  const std::string& folder) {
  const Options options = as_recorded(given, input.calculation);
  input.calculation = calculation_for(options, input.calculation);
  const Offers offers = given_tensors(input);
  Needs needs = needs_of(options).given([&](Tensor x) { return offers.contains(x); });
  bool has_packed = false;
  for (const auto& [tensor, offer] : offers) {
    if (!needs.may_read(tensor)) needs.roles.push_back(role_of(tensor));
    has_packed |= is_packed(tensor, offer.shape);
  }
  const std::unique_ptr<Source> source = open_input(input, needs);
  validate(options, source->sizes());
  const Labels labels = read_labels(*source);
  refuse_stale_amplitudes(*source, options);
  // What is left out must be tested here, which takes the integrals. A run tests what stays whole.
  bool packs = !is_empty(source->sizes()) &&
               !possible_recipes(*source, options).front().from_vertex() && !has_packed &&
               labels.group.size() > 1;

  const Communicator alone;
  Supervisor supervisor(observer, options, alone);
  supervisor.doubt_input(input.calculation.warnings);
  const auto poll = [&](const auto&...) {
    supervisor.vote({}, "the export");
    if (supervisor.is_stopped()) throw InputError("the export was stopped before its end");
  };
  if (packs) {
    std::map<Tensor, checks::Squares> squares;
    for (const Tensor tensor : tensors_of(source->sizes().reference)) {
      if (index_count(tensor) < 4 || !source->find(tensor)) continue;
      const auto [all, forbidden] = pour(*source, tensor, Parts::allowed(tensor, labels), poll);
      squares[tensor] = {all, forbidden};
    }
    const std::string broken =
        checks::judge_labels(squares, *source, checks::read_orbitals(*source, alone, options));
    packs = broken.empty();
    if (!packs) supervisor.doubt_input({broken});
  }
  Context context;
  std::unique_ptr<solver::Computed> whole;
  if (!options.solve_ccsd && !is_empty(source->sizes()) && makes_intermediates(*source, options)) {
    // The folder has to hold them in the end, so it can as well hold what memory cannot.
    Options on_cpu;
    on_cpu.backend = BackendChoice::cpu;
    std::filesystem::create_directories(on_cpu.scratch = folder);
    context.begin(on_cpu, alone, [](const std::string&) {});
    whole = solver::with_intermediates(*source, packs ? labels : Labels::none(source->sizes()),
                                       context);
    whole->offer_whole();
  }
  save_folder(whole ? *whole : *source, folder, packs ? &labels : nullptr, poll);
}

}  // namespace tercet
