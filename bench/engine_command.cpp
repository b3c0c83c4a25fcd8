#include <fmt/format.h>

#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/stopwatch.hpp"
#include "base/values.hpp"
#include "cli/phrases.hpp"
#include "cli/report_json.hpp"
#include "cli/summary.hpp"
#include "commands.hpp"
#include "context/context.hpp"
#include "engine/engine.hpp"
#include "engine/methods.hpp"
#include "job_flags.hpp"
#include "tercet/error.hpp"
#include "yardstick.hpp"

namespace tercet::bench {
namespace {

using cli::decimal_text;
using cli::duration_text;

struct EngineRequest : JobFlags {
  double seconds = 3;
  std::optional<Index> gemm_size;
  bool adjoint = false;
};

struct Runs {
  Report last;
  int count = 0;
  double flop = 0;
  double seconds = 0;  ///< In the loop.

  [[nodiscard]] double rate() const { return flop / seconds; }
};

/// A guess that only sizes the sample.
double expected_rate(const Yardstick& gemm, Precision precision) {
  if (precision == Precision::fp64) return gemm.rate;
  return gemm.rate * (gemm.is_gpu ? 8 : 2);
}

/// One run on a sample, or several where the whole job is too short to time well.
Runs time_engine(Source& source, const EngineRequest& request, const Experiment& sample,
                 Communicator& comm, cli::Output& output) {
  Observer observer;
  observer.on_plan = [&](const Report& plan) { print_plan(output, plan, request.options); };
  observer.on_warning = [&](const std::string& text) { output.warn(text); };
  const Stopwatch wall;
  Context kept;
  for (Runs runs;; observer = {}) {
    Context::serve(&kept, comm.handle(), comm.timeout(), [&](Context& context, Communicator& own) {
      runs.last = run(source, request.options, own, observer, sample, {}, &context);
    });
    ++runs.count;
    runs.flop += runs.last.gflops * 1e9 * runs.last.seconds;
    runs.seconds += runs.last.seconds;
    // Each run sets up again, which can take far longer than its loop.
    const double spent = comm.reduced(Communicator::Op::max, wall.seconds(), "the end of a run");
    const bool has_time_for_more =
        runs.seconds + runs.last.seconds / 2 < request.seconds && spent < 1.5 * request.seconds;
    if (!runs.last.complete || !has_time_for_more) return runs;
  }
}

void require_adjoint(const Source& source, const Options& options) {
  const Recipe recipe = possible_recipes(source, options).front();
  if (recipe.from_vertex() && !recipe.is_complex && !recipe.complex_vertex &&
      recipe.corrections.specs() == Corrections{}.specs() && options.precision == Precision::fp64)
    return;
  throw InputError("--adjoint takes plain (T) in FP64, of real input with a vertex");
}

int benchmark(const EngineRequest& request, Communicator& comm, cli::Output& output) {
  const std::unique_ptr<Source> source = request.open(comm);
  print_row(output, "Input", request.description());
  if (request.adjoint)
    comm.together("the start", [&] { require_adjoint(*source, request.options); });

  const Yardstick gemm =
      measure_dgemm(request.options, request.gemm_size, request.seconds / 2, comm);
  if (!gemm.is_gpu && std::getenv("OPENBLAS_CORETYPE") != nullptr) {
    output.warn("OPENBLAS_CORETYPE is set, and may hold the DGEMM back");
  }
  const double sample_flop = request.seconds * expected_rate(gemm, request.options.precision);
  const Runs runs = time_engine(*source, request, {sample_flop}, comm, output);
  const double rate = runs.rate();

  print_timings(output, runs.last);
  print_row(
      output, "Engine",
      fmt::format("{} over {}, on {}", decimal_text(rate, "FLOP/s"), duration_text(runs.seconds),
                  !runs.last.complete ? "a sample of the tasks"
                  : runs.count == 1   ? "the whole job"
                                      : fmt::format("the whole job {} times", runs.count)));
  print_row(output, "DGEMM",
            fmt::format("{} at size {}, by {}", decimal_text(gemm.rate, "FLOP/s"), gemm.size,
                        gemm.library));
  output.line(fmt::format("fraction_of_gemm: {:.3f}", rate / gemm.rate));
  cli::Json results{{"fraction_of_gemm", rate / gemm.rate},
                    {"gflops", rate / 1e9},
                    {"seconds", runs.seconds},
                    {"runs", runs.count},
                    {"gemm_gflops", gemm.rate / 1e9},
                    {"gemm_size", gemm.size},
                    {"gemm_library", gemm.library},
                    {"report", cli::to_json(runs.last)}};
  if (request.adjoint) {
    const Runs more = time_engine(*source, request,
                                  {.sample_flop = sample_flop, .has_adjoint = true}, comm, output);
    output.line(fmt::format("adjoint_over_energy: {:.2f}", rate / more.rate()));
    results["adjoint_over_energy"] = rate / more.rate();
    results["adjoint_report"] = cli::to_json(more.last);
  }
  output.finish(request.report("engine", results));
  return cli::exit_code::done;
}

}  // namespace

void add_engine_command(const cli::Flags& program, cli::Command& command) {
  const auto request = std::make_shared<EngineRequest>();
  const cli::Flags flags =
      program.command("engine", "The rate of the (T) loop, against a large DGEMM",
                      [request, &command] { command = command_for(*request, benchmark); });
  flags.value("--seconds", "SECONDS", "About how long the loop runs; the DGEMM gets half [3]",
              [request](const std::string& text) { request->seconds = parse_seconds(text); });
  flags.value(
      "--gemm-size", "N", "Of the DGEMM's matrices [8192 on a GPU, less on a CPU]",
      [request](const std::string& text) { request->gemm_size = parse_integer(text, 1, 32'768); });
  flags.toggle("--adjoint", "Also time the loop with its derivatives, against that without",
               [request] { request->adjoint = true; });
  request->add_to(flags);
}

}  // namespace tercet::bench
