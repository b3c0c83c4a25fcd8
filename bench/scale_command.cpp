#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "base/values.hpp"
#include "cli/phrases.hpp"
#include "cli/report_json.hpp"
#include "cli/summary.hpp"
#include "commands.hpp"
#include "job_flags.hpp"
#include "tercet/error.hpp"

namespace tercet::bench {
namespace {

using cli::Json;

constexpr auto columns = "{:>7} {:>13} {:>10} {:>8} {:>10} {:>5} {:>11} {:>7} {:>9}";

struct ScaleRequest : JobFlags {
  cli::ClusterFlags rates;
  std::set<int> ranks{1, 4, 16, 64, 256, 1024};
};

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string row_text(const Forecast& row) {
  return fmt::format(columns, row.plan.ranks, cli::duration_text(row.seconds),
                     percent(row.efficiency), percent(row.balance),
                     cli::decimal_text(row.bytes_moved, "B"), row.plan.tile, row.plan.tasks,
                     size_text(row.plan.pool_bytes), percent(row.simulated));
}

/// Prints a row for each number of ranks. Throws MemoryError if the job fits none of them.
Json predict(Source& source, const ScaleRequest& request, Cluster cluster, cli::Output& output) {
  output.line(fmt::format(columns, "ranks", "loop", "efficiency", "balance", "moved", "tile",
                          "tasks", "pool", "simulated"));
  Json rows = Json::array();
  for (const int ranks : request.ranks) {
    cluster.ranks = ranks;
    try {
      const Forecast row = forecast(source, request.options, cluster);
      output.line(row_text(row));
      rows.push_back(cli::to_json(row));
    } catch (const MemoryError&) {
      if (rows.empty() && ranks == *request.ranks.rbegin()) throw;
      output.line(fmt::format("{:>7} {:>13}", ranks, "does not fit"));
    }
  }
  return rows;
}

int benchmark(const ScaleRequest& request, Communicator& comm, cli::Output& output) {
  const std::unique_ptr<Source> source = request.open(comm);
  Cluster cluster = request.rates.cluster(request.options);
  cluster.ranks = *request.ranks.rbegin();
  output.line("Strong scaling by a model: nothing here is measured.");
  const Sizes sizes = source->sizes();
  print_row(output, "Input",
            fmt::format("{}: {}", request.description(), cli::orbitals_text(sizes)));
  print_assumptions(output, cluster);

  const Json rows = predict(*source, request, cluster, output);
  output.finish(request.report(
      "scale", {{"model", true}, {"assumed", cli::to_json(cluster)}, {"rows", rows}}));
  return cli::exit_code::done;
}

}  // namespace

void add_scale_command(const cli::Flags& program, cli::Command& command) {
  const auto request = std::make_shared<ScaleRequest>();
  const cli::Flags flags = program.command(
      "scale", "A model of strong scaling; it measures nothing", [request, &command] {
        command = command_for(*request, benchmark);
        command.needs_mpi = false;
      });
  flags.value("--ranks", "N,N,...", "The numbers of ranks to model [1,4,16,64,256,1024]",
              [request](const std::string& text) {
                const std::vector<int> ranks = parse_integers(text, 1, cli::max_ranks);
                request->ranks = {ranks.begin(), ranks.end()};
              });
  request->rates.add_rates_to(flags);
  request->add_to(flags);
}

}  // namespace tercet::bench
