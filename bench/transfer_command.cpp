#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <set>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "base/values.hpp"
#include "cli/output.hpp"
#include "commands.hpp"
#include "context/context.hpp"
#include "engine/methods.hpp"
#include "engine/request.hpp"
#include "exchanges.hpp"
#include "job_flags.hpp"
#include "payload.hpp"
#include "tercet/error.hpp"

namespace tercet::bench {
namespace {

using cli::Json;
using Text = const std::string&;

struct TransferRequest : JobFlags {
  Index begin = KiB;
  Index end = 128 * MiB;
  Index factor = 2;
  Effort effort;
  std::string pattern = "all";

  [[nodiscard]] bool wants(Text name) const { return pattern == "all" || pattern == name; }
};

/// The tables of all transports, printed as they are measured.
class Comparison {
 public:
  Comparison(const TransferRequest& request, Device& device, const Communicator& comm,
             cli::Output& output)
      : request_(request), device_(device), comm_(comm), output_(output) {}

  Json measure(TransportChoice choice, const std::optional<Plan>& plan) {
    std::unique_ptr<Transport> transport;
    Buffer spare;
    comm_.together(comparing, [&] { spare = device_.allocate(MiB); });
    const double open = slowest([&] { transport = open_transport(choice, device_, comm_); });
    const double connect = slowest([&] { transport->warm_up({spare.get(), MiB}); });
    const std::string name = transport_name(choice);
    output_.line(fmt::format("#\n# {}: {:.3f} ms to open, {:.3f} ms to connect all pairs", name,
                             open * 1e3, connect * 1e3));

    const Exchanges exchanges(*transport, device_, comm_);
    Json patterns = Json::object();
    for (const auto& [title, pattern] :
         {std::pair{"pairwise", Pattern::pairwise}, std::pair{"ring", Pattern::ring}}) {
      if (!request_.wants(title)) continue;
      print_columns(name, title);
      patterns[title] = sweep(exchanges, pattern);
    }
    if (plan) {
      print_columns(name, "engine");
      patterns["engine"].push_back(row(exchanges.time(*plan, request_.effort)));
    }
    transport->close();
    return Json::object({{"transport", name},
                         {"open_seconds", open},
                         {"connect_seconds", connect},
                         {"patterns", patterns}});
  }

  [[nodiscard]] Index wrong() const { return wrong_; }

 private:
  double slowest(const std::function<void()>& work) const {
    comm_.barrier(comparing);
    const Stopwatch clock;
    work();
    return comm_.reduced(Communicator::Op::max, clock.seconds(), comparing);
  }

  Json sweep(const Exchanges& exchanges, Pattern pattern) {
    Json rows;
    for (Index bytes = request_.begin;; bytes *= request_.factor) {
      rows.push_back(row(exchanges.time(pattern, bytes, request_.effort)));
      if (bytes > request_.end / request_.factor) return rows;
    }
  }

  void print_columns(Text transport, Text pattern) {
    output_.line(fmt::format("#\n# {}, {}", transport, pattern));
    constexpr auto columns = "#{:>11} {:>11} {:>7} {:>11} {:>8} {:>8} {:>7} {:>6} {:>11}";
    output_.line(fmt::format(columns, "size", "count", "type", "time", "algbw", "busbw", "#wrong",
                             "iters", "first"));
    output_.line(
        fmt::format(columns, "(B)", "(elements)", "", "(us)", "(GB/s)", "(GB/s)", "", "", "(us)"));
  }

  Json row(const Timing& timing) {
    wrong_ += timing.wrong.value_or(0);
    const Index count = timing.bytes / Payload::word_bytes;
    const double bandwidth = static_cast<double>(timing.bytes) / timing.seconds / 1e9;
    output_.line(
        fmt::format("{:>12} {:>11}  uint64 {:>11.1f} {:>8.3f} {:>8.3f} {:>7} {:>6} {:>11.1f}",
                    timing.bytes, count, timing.seconds * 1e6, bandwidth, bandwidth,
                    timing.wrong ? std::to_string(*timing.wrong) : "N/A", timing.iterations,
                    timing.first_seconds * 1e6));
    return Json::object({{"size", timing.bytes},
                         {"count", count},
                         {"seconds", timing.seconds},
                         {"algbw", bandwidth},
                         {"busbw", bandwidth},
                         {"wrong", timing.wrong ? Json(*timing.wrong) : Json()},
                         {"iterations", timing.iterations},
                         {"first_seconds", timing.first_seconds}});
  }

  const TransferRequest& request_;
  Device& device_;
  const Communicator& comm_;
  cli::Output& output_;
  Index wrong_ = 0;
};

/// The one that is asked for, or else all that can work.
std::vector<TransportChoice> transports(TransportChoice asked, const Device& device,
                                        const Communicator& comm, cli::Output& output) {
  if (asked != TransportChoice::automatic) return {choose_transport(asked, device, comm)};
  std::vector choices{TransportChoice::mpi};
  if (!device.info().is_gpu) return choices;
  for (const TransportChoice choice : {TransportChoice::cuda_mpi, TransportChoice::nccl}) {
    try {
      choices.push_back(choose_transport(choice, device, comm));
    } catch (const InputError& error) {
      output.line(fmt::format("# left out: {}", error.what()));
    }
  }
  return choices;
}

bool ranks_share_a_gpu(const DeviceInfo& device, const Communicator& comm) {
  const auto ids = comm.gather(device.id, comparing);
  return device.is_gpu && std::set(ids.begin(), ids.end()).size() < ids.size();
}

Plan engine_plan(const TransferRequest& request, const Context& context, const Communicator& comm) {
  const std::unique_ptr<Source> source = request.open(comm);
  const Machine machine = context.machine();
  std::optional<Plan> plan;
  comm.together(comparing, [&] {
    validate(request.options, source->sizes());
    plan = make_plans(possible_methods(*source, request.options), machine,
                      constraints_of(request.options))
               .first();
  });
  return plan.value();
}

Json describe(const Plan& plan, cli::Output& output) {
  const Layout& layout = plan.layout;
  output.line(fmt::format("# the engine's exchange: No = {}, Nv = {}, tile {}, cache off",
                          layout.method().occupied.orbitals(), layout.method().virtuals.orbitals(),
                          layout.tile));
  return Json::object({{"no", layout.method().occupied.orbitals()},
                       {"nv", layout.method().virtuals.orbitals()},
                       {"complex", layout.method().is_complex},
                       {"tile", layout.tile}});
}

int benchmark(const TransferRequest& request, Communicator& comm, cli::Output& output) {
  if (comm.size() < 2) {
    throw InputError("transfers need two ranks or more: start this with mpirun -np 2, or srun");
  }
  Options options = request.options;
  options.transport = TransportChoice::mpi;  // Those to be timed are opened one at a time.
  const Context context(options, comm, [&](Text text) { output.warn(text); });
  Device& device = context.device();
  const DeviceInfo info = device.info();
  const std::string name = info.is_gpu ? info.name : "CPU";
  const bool is_shared = ranks_share_a_gpu(info, comm);
  const Index nodes =
      comm.reduced(Communicator::Op::sum, Index{comm.rank_on_node() == 0 ? 1 : 0}, comparing);
  output.line(fmt::format("# {} ranks on {}, {}", comm.size(), counted(nodes, "node"), name));
  if (is_shared) output.line("# ranks share a GPU, so this says nothing about a real fabric");
  std::optional<Plan> plan;
  if (request.has_input() || request.pattern == "engine")
    plan = engine_plan(request, context, comm);
  const Json problem = plan ? describe(*plan, output) : Json();

  Comparison comparison(request, device, comm, output);
  Json results;
  for (const TransportChoice choice : transports(request.options.transport, device, comm, output)) {
    results.push_back(comparison.measure(choice, plan));
  }
  output.finish(request.report("transfer", {{"ranks", comm.size()},
                                            {"nodes", nodes},
                                            {"device", name},
                                            {"shared_gpu", is_shared},
                                            {"problem", problem},
                                            {"transports", results}}));
  comm.together(comparing, [&] {
    if (comparison.wrong() == 0) return;
    throw CommunicationError(fmt::format("{} elements arrived wrong", comparison.wrong()));
  });
  return cli::exit_code::done;
}

void check_consistency(const TransferRequest& request) {
  if (request.begin > request.end) {
    throw InputError(fmt::format("the first size (-b, {} bytes) is above the last (-e, {} bytes)",
                                 request.begin, request.end));
  }
  if (request.has_input() && !request.wants("engine")) {
    throw InputError("an input is of use only to --pattern engine or all");
  }
  if (request.options.cache || request.options.max_tasks) {
    throw InputError("--cache on and --max-tasks do not go with transfer; -n limits the steps");
  }
}

void add_flags(const cli::Flags& flags, TransferRequest& request) {
  flags.value("-b,--minbytes", "SIZE", "The first size of a message [1K]", [&](Text text) {
    request.begin = parse_size(text);
    if (request.begin == 0 || request.begin % Payload::word_bytes != 0) {
      throw InputError("expected a multiple of 8 bytes, from 8 up");
    }
  });
  flags.value("-e,--maxbytes", "SIZE", "The last [128M]",
              [&](Text text) { request.end = parse_size(text); });
  flags.value("-f,--stepfactor", "N", "From one size to the next [2]",
              [&](Text text) { request.factor = parse_integer(text, 2); });
  flags.value("-n,--iters", "N", "Timed exchanges of each size [20]",
              [&](Text text) { request.effort.iterations = parse_integer(text, 1); });
  flags.value("-w,--warmup_iters", "N", "Exchanges between the first and those [5]",
              [&](Text text) { request.effort.warm_ups = parse_integer(text, 0); });
  flags.value("-c,--check", "0|1", "Check the data that arrives [1]",
              [&](Text text) { request.effort.checks = parse_integer(text, 0) > 0; });
  flags.value("--seconds", "SECONDS", "Cuts -n and -w for a size that would take longer [0.5]",
              [&](Text text) { request.effort.seconds = parse_seconds(text); });
  flags.value("--pattern", "all|pairwise|ring|engine", "engine needs an input [all]",
              [&](Text text) {
                if (text != "all" && text != "pairwise" && text != "ring" && text != "engine") {
                  throw InputError("expected all|pairwise|ring|engine");
                }
                request.pattern = text;
              });
  request.add_to(flags);
}

}  // namespace

void add_transfer_command(const cli::Flags& program, cli::Command& command) {
  const auto request = std::make_shared<TransferRequest>();
  request->options.cache = false;
  const auto chosen = [request, &command] {
    check_consistency(*request);
    command = command_for(*request, benchmark);
  };
  add_flags(
      program.command("transfer", "Every transport that works here, or the one named", chosen),
      *request);
}

}  // namespace tercet::bench
