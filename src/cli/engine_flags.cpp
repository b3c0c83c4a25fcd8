#include "cli/engine_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>

#include "base/values.hpp"
#include "engine/request.hpp"
#include "input/folder.hpp"
#include "input/synthetic.hpp"
#include "method/corrections.hpp"
#include "solver/expanded_vertex.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

using Text = const std::string&;

/// What a forecast for CPUs assumes of a rank: half a common socket, at a modest AVX2 rate.
constexpr int assumed_threads = 16;
constexpr double assumed_flops_per_thread = 30e9;

/// A flag's value as the library spells it.
std::string for_library(Syntax syntax, Text text) {
  if (syntax == Syntax::positive) return fmt::to_string(parse_positive(text));
  if (syntax == Syntax::seconds) return fmt::to_string(parse_seconds(text));
  if (syntax == Syntax::slurm_time) return fmt::to_string(parse_time_limit(text).value_or(0));
  if (syntax == Syntax::file && text.empty()) throw InputError("expected a path");
  return text;
}

std::vector<int> parse_group(Text text) {
  std::vector<int> orders = parse_integers(text, 1, max_labels);
  if (std::accumulate(orders.begin(), orders.end(), 1.0, std::multiplies()) > max_labels) {
    throw InputError(fmt::format("expected orders whose product is at most {}", max_labels));
  }
  return orders;
}

void add_flag(const Flags& flags, const OptionSpec& spec, Options& options) {
  if (spec.syntax == Syntax::turns_on || spec.syntax == Syntax::turns_off) {
    flags.toggle(spec.flag, spec.help, [&] {
      read_option(spec, spec.syntax == Syntax::turns_on ? "on" : "off", options);
    });
  } else {
    flags.value(spec.flag, spec.placeholder + choices_of(spec), spec.help,
                [&](Text text) { read_option(spec, for_library(spec.syntax, text), options); });
  }
}

}  // namespace

void add_option_flags(const Flags& flags, Section section, Options& options) {
  for (const OptionSpec& spec : option_specs()) {
    if (spec.section == section) add_flag(flags, spec, options);
  }
}

void add_engine_flags(const Flags& flags, Options& options) {
  add_option_flags(flags.group("Method"), Section::method, options);
  add_option_flags(flags.group("CCSD"), Section::ccsd, options);
  add_option_flags(flags.group("Machine"), Section::machine, options);
  add_option_flags(flags.group("Tuning"), Section::tuning, options);
}

std::unique_ptr<Source> open_folder_for(const std::filesystem::path& folder,
                                        const Options& options) {
  return open_folder(folder, [&](const Calculation& recorded) {
    return needs_of(as_recorded(options, recorded));
  });
}

void SizeFlags::add_to(const Flags& flags) {
  flags.value("--no", "N", "Occupied orbitals",
              [this](Text text) { no = parse_integer(text, 0, max_occupied); });
  flags.value("--nv", "N", "Virtual orbitals",
              [this](Text text) { nv = parse_integer(text, 0, max_virtual); });
  flags.toggle("--complex", "Complex tensors", [this] { is_complex = true; });
  flags.value("--naux", "N", "Give the input a Coulomb vertex of this length",
              [this](Text text) { naux = parse_integer(text, 1, max_auxiliary); });
  flags.value("--seed", "S", "Picks the input [0]", [this](Text text) { seed = parse_seed(text); });
  flags.value("--unpaired", "N", "Unrestricted, with No+N alpha and No beta electrons",
              [this](Text text) { unpaired = parse_integer(text, 0, max_occupied); });
  flags.toggle("--spin-orbitals", "No and Nv count spin orbitals",
               [this] { spin_orbitals = true; });
  flags.value("--group", "N,N,...", "Label the orbitals in cyclic groups of these orders",
              [this](Text text) { group = parse_group(text); });
  flags.value("--local-orbitals", "N", "Those of the fragment, with --method fragment [1]",
              [this](Text text) { locals = parse_integer(text, 1, max_occupied); });
}

const char* SizeFlags::synthetic_flag() const {
  if (naux) return "--naux";
  if (seed) return "--seed";
  if (locals) return "--local-orbitals";
  if (unpaired) return "--unpaired";
  if (spin_orbitals) return "--spin-orbitals";
  return group.empty() ? nullptr : "--group";
}

void SizeFlags::refuse_for_folder() const {
  refuse_for_files();
  if (any())
    throw InputError("--no, --nv and --complex do not go with a folder, whose headers say those");
}

void SizeFlags::refuse_for_files() const {
  if (const char* flag = synthetic_flag()) {
    throw InputError(
        fmt::format("{} is for synthetic input only, not for a folder or files", flag));
  }
}

std::string SizeFlags::description() const {
  std::string text = fmt::format("synthetic, seed {}", seed.value_or(0));
  if (naux) text += fmt::format(", from a vertex of {}", *naux);
  if (locals) text += fmt::format(", a fragment of {}", *locals);
  if (!group.empty()) text += fmt::format(", labels in the group {}", fmt::join(group, ","));
  return text;
}

std::string SizeFlags::facts(bool is_synthetic) const {
  return is_synthetic ? fmt::format("the input '{}'\n", description()) : "its input from files\n";
}

std::unique_ptr<Source> SizeFlags::open_synthetic(const Options& options) const {
  if (!no || !nv) throw InputError("synthetic input needs both --no and --nv");
  if ((options.solve_ccsd || options.integrals == Integrals::vertex) && !naux) {
    throw InputError(fmt::format("{} needs a vertex, which --naux N gives to synthetic input",
                                 options.solve_ccsd ? "--solve-ccsd" : "--integrals vertex"));
  }
  const bool projects = method_of(options).projects;
  if (locals && !projects) throw InputError("--local-orbitals needs --method fragment");
  if (unpaired && spin_orbitals) {
    throw InputError("give either --unpaired, for orbitals of each spin, or --spin-orbitals");
  }
  if (unpaired > nv) {
    throw InputError(fmt::format("--unpaired {} needs as many virtual orbitals, but --nv is {}",
                                 *unpaired, *nv));
  }
  auto source = tercet::open_synthetic({.no = *no,
                                        .nv = *nv,
                                        .naux = naux.value_or(0),
                                        .is_complex = is_complex,
                                        .seed = seed.value_or(0),
                                        .unpaired = unpaired,
                                        .spin_orbitals = spin_orbitals,
                                        .group = group,
                                        .has_amplitudes = !options.solve_ccsd,
                                        .locals = projects ? locals.value_or(1) : 0});
  if (options.integrals != Integrals::stored) return source;
  return with_vertex_expanded(std::move(source));
}

void ClusterFlags::add_to(const Flags& flags) {
  flags.value("--ranks", "N", "Ranks to plan for [1]",
              [this](Text text) { ranks = narrow(parse_integer(text, 1, max_ranks)); });
  add_rates_to(flags);
}

void ClusterFlags::add_rates_to(const Flags& flags) {
  flags.value("--gemm-rate", "RATE",
              "FLOP/s of one rank in a large job [45T; on CPUs 30G a thread]",
              [this](Text text) { gemm_rate = parse_rate(text, "FLOP"); });
  flags.value("--bandwidth", "RATE", "Bytes/s into and out of one rank [25G]",
              [this](Text text) { bandwidth = parse_rate(text, "B"); });
  flags.value("--latency", "SECONDS", "Per message [5us]",
              [this](Text text) { latency = parse_seconds(text); });
}

Cluster ClusterFlags::cluster(const Options& options) const {
  Cluster model;
  model.ranks = ranks.value_or(model.ranks);
  model.has_gpus = options.backend != BackendChoice::cpu;
  model.memory = options.memory.value_or(model.memory);
  if (model.has_gpus) {
    model.host_memory = options.host_memory.value_or(model.host_memory);
  } else {
    model.threads = options.threads.value_or(assumed_threads);
    model.gemm_rate = model.threads * assumed_flops_per_thread;
  }
  model.gemm_rate = gemm_rate.value_or(model.gemm_rate);
  model.bandwidth = bandwidth.value_or(model.bandwidth);
  model.latency = latency.value_or(model.latency);
  return model;
}

}  // namespace tercet::cli
