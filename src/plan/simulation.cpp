#include "plan/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "plan/cost.hpp"
#include "plan/schedule.hpp"

namespace tercet {
namespace {

// These keep a simulation to a few seconds.
constexpr Index most_tasks = 400'000;
constexpr Index most_messages = 50'000'000;
constexpr Index most_tasks_weighed = 2'000'000;

/// The time that each rank's link spends on one phase of an exchange.
class Links {
 public:
  Links(const Plan& plan, const Speeds& speeds)
      : plan_(plan), speeds_(speeds), in_(plan.machine.ranks), out_(plan.machine.ranks) {}

  void carry(const std::vector<Fetch>& fetches, int rank) {
    for (const Fetch& fetch : fetches) {
      const Distribution::Cut cut = plan_.cut(fetch.slice);
      const double bytes = real(cut.block_bytes);
      const double seconds = speeds_.latency + bytes / speeds_.bandwidth;
      for (Index block = 0; block < cut.blocks; ++block) {
        const Home home = plan_.home(fetch.slice, block);
        // The way from a rank's own host tier is taken to be as fast as the network.
        if (home.rank != rank || home.on_host) in_[rank] += seconds;
        if (home.rank == rank) continue;
        out_[home.rank] += seconds;
        bytes_moved += bytes;
      }
      messages += cut.blocks;
    }
  }

  /// The busiest link's time. Starts the next phase.
  double settle() {
    double longest = 0;
    for (auto* times : {&in_, &out_}) {
      for (double& seconds : *times) longest = std::max(longest, std::exchange(seconds, 0));
    }
    return longest;
  }

  double bytes_moved = 0;
  Index messages = 0;

 private:
  const Plan& plan_;
  const Speeds& speeds_;
  std::vector<double> in_;
  std::vector<double> out_;
};

/// The work of the busiest rank; in a long job, from an even sample of its tasks.
double most_work(const Plan& plan, const TaskSet& tasks) {
  const Index stride = ceil_div(tasks.size(), most_tasks_weighed);
  double most = 0;
  for (int rank = 0; rank < plan.machine.ranks; ++rank) {
    const Share share(tasks, rank, plan.machine.ranks);
    if (share.size() == 0) continue;
    const Index count = ceil_div(share.size(), stride);
    const double weight = static_cast<double>(share.size()) / static_cast<double>(count);
    double work = 0;
    for (Index n = 0; n < count; ++n) {
      work +=
          plan.layout.flop(share.at(static_cast<Index>((static_cast<double>(n) + 0.5) * weight)));
    }
    most = std::max(most, work * weight);
  }
  return most;
}

}  // namespace

Simulation simulate(const Plan& plan, const Speeds& speeds) {
  const int ranks = plan.machine.ranks;
  const Layout& layout = plan.layout;
  const TaskOrder order(layout);
  const TaskSet tasks = TaskSet::all(order);
  std::vector<Schedule> schedules;
  schedules.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    schedules.emplace_back(plan, Share(tasks, rank, ranks), rank);
  const bool moves_slices = !plan.holds_everything();
  // The vote on going on is a tree of messages and back. The requests take one to every rank.
  const double agreeing =
      speeds.latency * (2 * std::ceil(std::log2(ranks)) + (moves_slices ? ranks - 1 : 0));

  const double rate = speeds.gemm_rate / slowdown_by_shapes(plan);

  Links early(plan, speeds);
  Links late(plan, speeds);
  Step step;
  double first_fetch = 0;
  double seconds = 0;
  double computing = 0;  // In the step before.
  double flop = 0;
  std::vector<double> work(ranks);
  Index done = 0;
  while (done < std::min(tasks.size(), most_tasks) &&
         early.messages + late.messages < most_messages) {
    const bool is_first = done == 0;
    double longest = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      schedules[rank].next(step);
      double own = 0;
      for (const PlacedTask& placed : step.tasks) own += layout.flop(placed.task);
      flop += own;
      work[rank] += own;
      done += std::ssize(step.tasks);
      longest =
          std::max(longest, own + static_cast<double>(step.makes.size()) * layout.flop_to_make());
      if (!moves_slices) continue;
      early.carry(step.early, rank);
      late.carry(step.late, rank);
    }
    (is_first ? first_fetch : seconds) +=
        std::max(computing, early.settle()) + late.settle() + agreeing;
    computing = longest / rate;
  }
  seconds += computing + agreeing;

  const double total = layout.method().flop();
  if (flop == 0) return {};
  const double simulated_most = *std::max_element(work.begin(), work.end());
  const double most = done == tasks.size() ? simulated_most : most_work(plan, tasks);
  return {.seconds = first_fetch + seconds * most / simulated_most,
          .bytes_moved = (early.bytes_moved + late.bytes_moved) * total / flop,
          .balance = std::min(1.0, total / ranks / most),
          .share_simulated = static_cast<double>(done) / static_cast<double>(tasks.size())};
}

}  // namespace tercet
