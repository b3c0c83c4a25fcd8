#include "engine/sweep.hpp"

#include <algorithm>
#include <utility>

#include "backend/adjoint.hpp"
#include "engine/results.hpp"
#include "slices/scatter.hpp"
#include "solver/vertex_integrals.hpp"
#include "trace/range.hpp"

namespace tercet {
namespace {

/// Adds the time that it lives to a total.
class Timer {
 public:
  explicit Timer(double& total) : total_(total) {}
  ~Timer() { total_ += clock_.seconds(); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

 private:
  double& total_;
  Stopwatch clock_;
};

}  // namespace

Sweep::Sweep(const Plan& plan, Context& context, Supervisor& supervisor, Tally& tally,
             std::byte* sums)
    : plan_(plan),
      context_(context),
      comm_(context.comm()),
      supervisor_(supervisor),
      tally_(tally),
      pool_(context.take(plan.pool_bytes, plan.host_bytes, plan.scratch_bytes() > 0)) {
  Device& device = context.device();
  comm_.together("the allocation of the pool", [&] {
    backend_ = make_backend(device, plan_, memory_);
    if (sums != nullptr) backend_ = with_adjoint(std::move(backend_), device, plan_, memory_, sums);
    fetcher_.emplace(memory_, device, context.transport(), comm_);
  });
}

Loaded Sweep::load(Source& source, const checks::OrbitalInput& input, LoadRequest request) {
  const trace::Range range("load");
  const Timer timer(tally_.load_seconds);
  request.should_stop = [&] {
    supervisor_.vote({}, loading);
    return supervisor_.is_stopped();
  };
  if (std::exchange(is_used_, true)) comm_.together(loading, [&] { clear(); });
  std::unique_ptr<Source> derived;
  comm_.together(loading, [&] {
    if (!plan_.layout.method().from_vertex()) return;
    // The slots for the slices that are made from the vertex lie idle until the loop.
    const Storage& made = plan_.storage[Family::right];
    derived = integrals_from_vertex(
        source, context_.device(),
        {memory_.pool + made.slots_offset,
         static_cast<std::size_t>(made.slots * made.distribution.slot_bytes())});
  });
  Loaded loaded = tercet::load(derived ? *derived : source, input, request,
                               {plan_, memory_, context_.device(), *backend_}, comm_);
  tally_.bytes_sent += loaded.bytes_sent;
  return loaded;
}

void Sweep::clear() {
  backend_->clear();
  if (pool_.on_disk) return pool_.on_disk->clear();
  std::fill_n(memory_.host_tier, plan_.host_bytes, std::byte{0});
}

void Sweep::round_slices_of(const Sweep& exact) {
  const trace::Range range("load");
  const Timer timer(tally_.load_seconds);
  comm_.together(loading, [&] {
    for (const Family family : families) {
      const Storage& from = exact.plan_.storage[family];
      std::byte* const values = exact.memory_.pool + from.pool_offset;
      const Index offset = plan_.storage[family].pool_offset;
      if (plan_.layout.element_bytes(family) != sizeof(double)) {
        backend_->store({elements_at<double>(values), from.in_pool / sizeof(double)}, offset);
      } else if (from.in_pool > 0) {
        context_.device().copy(memory_.pool + offset, values, from.in_pool);
      }
    }
    backend_->finish_storing();
  });
}

void Sweep::run(const Share& share, const Orbitals& orbitals, const Scales& scales,
                std::vector<FinishedTask>& finished, const Hooks& hooks) {
  Schedule schedule(plan_, share, comm_.rank());
  const Index sent_before = fetcher_->bytes_sent();
  warm_up(orbitals, scales, schedule.preload());
  const Index sent_before_loop = fetcher_->bytes_sent();

  const Index tasks = comm_.reduced(Communicator::Op::sum, share.size(), "the warm-up");
  comm_.together("the warm-up", [&] {
    unshared_.reserve(share.size());
    finished.reserve(finished.size() + tasks);
  });
  double flop = 0;
  for (Index n = 0; n < share.size(); ++n) flop += plan_.layout.flop(share.at(n));
  // This also lines the ranks up, so that all clocks start together.
  loop(schedule, comm_.reduced(Communicator::Op::sum, flop, "the warm-up"), finished, hooks);

  tally_.bytes_sent += fetcher_->bytes_sent() - sent_before;
  tally_.bytes_sent_in_loop += fetcher_->bytes_sent() - sent_before_loop;
}

void Sweep::warm_up(const Orbitals& orbitals, const Scales& scales,
                    std::span<const Fetch> fetches) {
  const trace::Range range("warm-up");
  const Timer timer(tally_.warmup_seconds);
  comm_.together("the warm-up", [&] { backend_->prepare(orbitals, scales); });
  constexpr Index at_once = 128;
  const Index count = std::ssize(fetches);
  const Index most = comm_.reduced(Communicator::Op::max, count, "the warm-up");
  for (Index done = 0; done < most; done += at_once) {
    const Index begin = std::min(done, count);
    fetcher_->start(moves_of(plan_, fetches.subspan(begin, std::min(at_once, count - begin))), {});
    fetcher_->finish();
  }
}

void Sweep::loop(Schedule& schedule, double total_flop, std::vector<FinishedTask>& finished,
                 const Hooks& hooks) {
  const trace::Range range("loop");
  const Timer timer(tally_.loop_seconds);
  const Stopwatch clock;
  const std::function<void()> poll = [&] { fetcher_->poll(); };
  Step step;  // The first is empty: it only waits for the slices of the second.
  Step next;
  const double resumed_flop = plan_.layout.flop(finished);
  double flop = 0;
  for (bool goes_on = true; goes_on; std::swap(step, next)) {
    schedule.next(next);
    if (!plan_.holds_everything()) {
      const Timer waiting(tally_.wait_seconds);
      fetcher_->start(moves_of(plan_, next.early), moves_of(plan_, next.late));
    }
    backend_->compute(step, poll);
    if (!plan_.holds_everything()) {
      const Timer waiting(tally_.wait_seconds);
      fetcher_->finish();
    }
    flop += record(step);

    const Supervisor::Verdict verdict =
        supervisor_.vote({!next.tasks.empty(), hooks.is_save_due(), flop}, "the end of a step");
    goes_on = verdict.has_work && !supervisor_.is_stopped();
    if (verdict.save || !goes_on) {
      take_energies();
      share_results(unshared_, finished, context_.transport(), spare(), comm_);
      unshared_.clear();
      with_energy_ = 0;
      // In low precision the sample mends that. In FP64, to go on would only waste the hours left.
      if (plan_.is_exact()) require_finite(total_energy(finished));
      if (goes_on) hooks.save();
    }
    if (hooks.reports_progress && verdict.flop > 0) {
      const double seconds = clock.seconds();
      const double done = verdict.has_work ? verdict.flop : total_flop;
      supervisor_.report(Progress{(resumed_flop + done) / (resumed_flop + total_flop), seconds,
                                  seconds * (total_flop / done - 1), verdict.flop / seconds / 1e9});
    }
  }
}

double Sweep::record(const Step& step) {
  double flop = 0;
  for (const PlacedTask& placed : step.tasks) {
    unshared_.push_back({placed.task, {}});
    flop += plan_.layout.flop(placed.task);
  }
  tally_.tasks += std::ssize(step.tasks);
  tally_.flop += flop;
  const auto held = static_cast<Index>(unshared_.size() - with_energy_);
  if (held + plan_.batch > Plan::energy_capacity) take_energies();
  return flop;
}

void Sweep::take_energies() {
  for (const Energy& energy : backend_->take_energies()) unshared_[with_energy_++].energy = energy;
}

std::span<std::byte> Sweep::spare() const {
  return {memory_.pool + plan_.spare.offset, static_cast<std::size_t>(plan_.spare.bytes)};
}

}  // namespace tercet
