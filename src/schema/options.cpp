#include "schema/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "base/text.hpp"
#include "base/values.hpp"
#include "method/corrections.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

using enum OptionSpec::Ranks;
using enum Section;
using enum Syntax;

constexpr std::int64_t max_int = std::numeric_limits<int>::max();

// clang-format off
constexpr auto option_table = std::to_array<OptionSpec>({
  {"method",             &Options::method,             {},           all_alike,  method,      "--method",             plain,      "",        "Which correction [the folder's, or t]"},
  {"bracket_t",          &Options::bracket_t,          {},           all_alike,  method,      "--bracket-t",          turns_on,   "",        "Compute [T] too, the part without singles"},
  {"cells",              &Options::cells,              {1, max_int}, all_alike,  method,      "--cells",              plain,      "N",       "Give the energies per cell of a supercell of N [the folder's, or 1]"},
  {"ct",                 &Options::ct,                 {},           all_alike,  method,      "--cT",                 turns_on,   "",        "Compute (cT) as well as (T)"},
  {"integrals",          &Options::integrals,          {},           all_alike,  method,      "--integrals",          plain,      "",        "Use stored integrals, or make them from the vertex"},
  {"symmetry",           &Options::symmetry,           {},           all_alike,  method,      "--symmetry",           plain,      "",        "Use the orbitals' labels, if there are any [on]"},
  {"strict",             &Options::strict,             {},           all_alike,  method,      "--strict",             turns_on,   "",        "Make a warning about the input an error"},
  {"precision",          &Options::precision,          {},           all_alike,  method,      "--precision",          plain,      "",        "mixed is faster, and estimates its error [fp64]"},
  {"tolerance",          &Options::tolerance,          {},           all_alike,  method,      "--tolerance",          positive,   "HARTREE", "The largest error estimate that mixed may leave [1e-6]"},
  {"sample_seed",        &Options::sample_seed,        {},           all_alike,  method,      "--sample-seed",        plain,      "S",       "Picks the tasks that mixed repeats in FP64 [0]"},
  {"solve_ccsd",         &Options::solve_ccsd,         {},           all_alike,  ccsd,        "--solve-ccsd",         turns_on,   "",        "Solve for the amplitudes first, from the vertex"},
  {"triples",            &Options::triples,            {},           all_alike,  ccsd,        "--notriples",          turns_off,  "",        "Stop after CCSD"},
  {"conv_tol",           &Options::conv_tol,           {},           all_alike,  ccsd,        "--conv-tol",           positive,   "HARTREE", "The largest last change of the energy [1e-7; if mixed, half the tolerance]"},
  {"conv_tol_normt",     &Options::conv_tol_normt,     {},           all_alike,  ccsd,        "--conv-tol-normt",     positive,   "NORM",    "The largest last residual [0.6 to 5 times that]"},
  {"max_cycle",          &Options::max_cycle,          {1},          all_alike,  ccsd,        "--max-cycle",          plain,      "N",       "Give up after N iterations [100]"},
  {"level_shift",        &Options::level_shift,        {},           all_alike,  ccsd,        "--level-shift",        plain,      "HARTREE", "Widen the gaps by which a step divides [as needed]"},
  {"solve_lambda",       &Options::solve_lambda,       {},           all_alike,  ccsd,        "--solve-lambda",       turns_on,   "",        "Solve the Lambda equations too, as --method lambda does"},
  {"derivatives",        &Options::derivatives,        {},           all_alike,  ccsd,        "--derivatives",        turns_on,   "",        "Plan or time the derivatives, which only the library returns"},
  {"backend",            &Options::backend,            {},           all_alike,  machine,     "--backend",            plain,      "",        "auto takes a usable GPU"},
  {"device",             &Options::device,             {0, max_int}, may_differ, machine,     "--device",             plain,      "N",       "The GPU's number [by the rank on the node]"},
  {"transport",          &Options::transport,          {},           all_alike,  machine,     "--transport",          plain,      "",        "auto takes NCCL where each rank has its own GPU"},
  {"timeout",            &Options::timeout,            {},           may_differ, machine,     "--timeout",            seconds,    "SECONDS", "The longest wait for another rank; 0 is for ever"},
  {"threads",            &Options::threads,            {1, 4096},    may_differ, machine,     "--threads",            plain,      "N",       "Per rank [OMP_NUM_THREADS, or a fair share of the cores]"},
  {"memory",             &Options::memory,             {1},          may_differ, machine,     "--memory",             size,       "SIZE",    "The pool of one rank: 700M, 80G [most of what is free]"},
  {"host_memory",        &Options::host_memory,        {},           may_differ, machine,     "--host-memory",        size,       "SIZE",    "Pinned memory per rank for slices that a GPU cannot hold"},
  {"scratch",            &Options::scratch,            {},           may_differ, machine,     "--scratch",            file,       "DIR",     "A folder for the slices that memory cannot hold"},
  {"tile",               &Options::tile,               {1},          all_alike,  tuning,      "--tile",               plain,      "T",       "Virtual orbitals per tile [chosen by the plan]"},
  {"occupied_tile",      &Options::occupied_tile,      {1},          all_alike,  tuning,      "--occupied-tile",      plain,      "S",       "Occupied orbitals per tile [chosen by the plan]"},
  {"cache",              &Options::cache,              {},           all_alike,  tuning,      "--cache",              plain,      "",        "Keep other ranks' slices while there is room [on]"},
  {"overlap",            &Options::overlap,            {},           may_differ, tuning,      "--overlap",            plain,      "",        "Fetch the next slices while computing [on]"},
  {"cpu_gemm",           &Options::cpu_gemm,           {},           may_differ, tuning,      "--cpu-gemm",           plain,      "",        "auto takes tercet's own kernel where the CPU allows"},
  {"max_tasks",          &Options::max_tasks,          {},           all_alike,  tuning,      "--max-tasks",          plain,      "N",       "Stop after N tasks on each rank, and report only the rate"},
  {"max_tuples",         &Options::max_tuples,         {},           all_alike,  atrip,       "--max-iterations",     plain,      "N",       "Stop after N (a,b,c) tuples on each rank; 0 for no limit"},
  {"checkpoint_path",    &Options::checkpoint_path,    {},           may_differ, checkpoints, "--checkpoint-path",    file,       "FILE",    "Where to save [tercet-HASH.checkpoint]"},
  {"checkpoint_seconds", &Options::checkpoint_seconds, {},           may_differ, checkpoints, "--checkpoint-seconds", seconds,    "SECONDS", "The time between saves [600]"},
  {"checkpoint",         &Options::checkpoint,         {},           all_alike,  checkpoints, "--nocheckpoint",       turns_off,  "",        "Neither save nor resume"},
  {"time_limit",         &Options::time_limit,         {},           may_differ, checkpoints, "--time-limit",         slurm_time, "TIME",    "Save and stop after M, MM:SS, HH:MM:SS or D-HH:MM:SS"},
});
// clang-format on

// Each choice's words, in the order of its values.
constexpr auto words(bool /*kind*/) { return std::array{"off", "on"}; }
constexpr auto words(Integrals /*kind*/) { return std::array{"auto", "stored", "vertex"}; }
constexpr auto words(BackendChoice /*kind*/) { return std::array{"auto", "cpu", "cuda"}; }
constexpr auto words(CpuGemm /*kind*/) { return std::array{"auto", "blas"}; }
constexpr auto words(Precision /*kind*/) { return std::array{"fp64", "mixed"}; }
constexpr auto words(TransportChoice /*kind*/) {
  return std::array{"auto", "mpi", "cuda-mpi", "nccl"};
}
constexpr auto words(Reference /*kind*/) {
  return std::array{"restricted", "unrestricted", "spin-orbital"};
}
auto words(Correction /*kind*/) {
  std::vector<const char*> all;
  for (const CorrectionSpec& spec : correction_specs()) all.push_back(spec.word);
  return all;
}

template <class T>
concept Choice = std::is_enum_v<T> || std::is_same_v<T, bool>;

template <Choice Value>
const char* word(Value value) {
  const auto position = static_cast<std::size_t>(value);
  return position < words(value).size() ? words(value)[position] : "?";
}

template <Choice Value>
std::string listed_words() {
  return std::is_same_v<Value, bool> ? "on|off" : fmt::format("{}", fmt::join(words(Value{}), "|"));
}

void read(const OptionSpec& /*spec*/, std::string_view text, std::string& value) { value = text; }

void read(const OptionSpec& /*spec*/, std::string_view text, std::uint64_t& value) {
  value = parse_seed(text);
}

void read(const OptionSpec& spec, std::string_view text, double& value) {
  value = parse_real(text, static_cast<double>(spec.limits.least));
}

template <std::signed_integral Whole>
void read(const OptionSpec& spec, std::string_view text, Whole& value) {
  const auto [least, most] = spec.limits;
  value =
      static_cast<Whole>(spec.syntax == size ? parse_size(text) : parse_integer(text, least, most));
  if (value < least) throw InputError(fmt::format("expected at least {}", least));
}

template <Choice Value>
void read(const OptionSpec& /*spec*/, std::string_view text, Value& value) {
  const auto all = words(value);
  const auto found =
      std::ranges::find(all, std::is_same_v<Value, Correction> ? lower_case(text) : text);
  if (found == all.end()) throw InputError("expected " + listed_words<Value>());
  value = static_cast<Value>(found - all.begin());
}

template <class Value>
void read(const OptionSpec& spec, std::string_view text, std::optional<Value>& value) {
  read(spec, text, value.emplace());
}

template <class Value>
std::optional<std::string> spelling(const Value& value) {
  if constexpr (Choice<Value>) {
    return word(value);
  } else {
    return fmt::format("{}", value);
  }
}

template <class Value>
std::optional<std::string> spelling(const std::optional<Value>& value) {
  return value ? spelling(*value) : std::nullopt;
}

/// As `read_option` takes it, or nothing if it is unset.
std::optional<std::string> spelling(const OptionSpec& spec, const Options& options) {
  return std::visit([&](auto member) { return spelling(options.*member); }, spec.member);
}

void read_or_explain(const OptionSpec& spec, std::string_view text, Options& options) {
  try {
    read_option(spec, text, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the option {} is '{}'; {}", spec.name, text, error.what()));
  }
}

}  // namespace

std::span<const OptionSpec> option_specs() { return option_table; }

std::string choices_of(const OptionSpec& spec) {
  const auto list = []<class Value>(Value Options::* /*member*/) -> std::string {
    if constexpr (Choice<Value>) return listed_words<Value>();
    if constexpr (std::is_same_v<Value, std::optional<Correction>>)
      return listed_words<Correction>();
    return {};
  };
  return std::visit(list, spec.member);
}

const char* word_of(Precision precision) { return word(precision); }
const char* word_of(Reference reference) { return word(reference); }

void read_option(const OptionSpec& spec, std::string_view text, Options& options) {
  std::visit([&](auto member) { read(spec, text, options.*member); }, spec.member);
}

void set_named_option(Options& options, std::string_view name, std::string_view text) {
  std::vector<const char*> known;
  for (const OptionSpec& spec : option_table) {
    if (spec.name == name) return read_or_explain(spec, text, options);
    known.push_back(spec.name);
  }
  throw InputError(
      fmt::format("no option is called '{}'; there are {}", name, fmt::join(known, ", ")));
}

// A value is in its range if its spelling can be read back.
void validate(const Options& options) {
  Options copy;
  for (OptionSpec spec : option_table) {
    spec.syntax = plain;  // A caller's count of bytes may be larger than any that is typed.
    if (const auto text = spelling(spec, options)) read_or_explain(spec, *text, copy);
  }
  if (options.ct && Corrections::of(options).first != Correction::t) {
    throw InputError(fmt::format("(cT) goes with the method t alone, not with {}; run them apart",
                                 method_of(options).word));
  }
}

std::string option_facts(const Options& options) {
  std::string facts;
  for (const OptionSpec& spec : option_table) {
    if (spec.ranks == may_differ) continue;
    facts += fmt::format("{} = {}\n", spec.name, spelling(spec, options).value_or("unset"));
  }
  return facts;
}

}  // namespace tercet
