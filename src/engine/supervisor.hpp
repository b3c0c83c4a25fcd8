#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "comm/communicator.hpp"
#include "tercet/report.hpp"

namespace tercet {

/// Stands between a run and its caller: passes news on, and has the ranks agree on when to stop.
/// An exception from one of the caller's functions stops the run too, and all ranks throw at its
/// end.
class Supervisor {
 public:
  /// What the ranks agree on between two steps.
  struct Verdict {
    bool has_work = false;  ///< Some rank has.
    bool save = false;
    double flop = 0;  ///< The sum.
  };

  Supervisor(const Observer& observer, const Options& options, const Communicator& comm)
      : observer_(observer),
        time_limit_(options.time_limit),
        is_strict_(options.strict),
        comm_(comm) {}

  void announce(const Report& plan) { tell(observer_.on_plan, plan); }
  void report(const Progress& progress) { tell(observer_.on_progress, progress); }
  void announce_ccsd(const Report& plan) { tell(observer_.on_ccsd_plan, plan); }
  void report(const Iteration& iteration) { tell(observer_.on_iteration, iteration); }
  void report_lambda(const Iteration& iteration) { tell(observer_.on_lambda_iteration, iteration); }
  /// Only rank 0's count.
  void warn(const std::string& message);
  /// Warns of the input or, in a strict run, throws InputError. Collective.
  void doubt_input(const std::vector<std::string>& messages);

  /// Combines this rank's view with the others', and settles `is_stopped`. Collective.
  Verdict vote(const Verdict& mine, std::string_view what);
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }
  /// Throws what the caller's functions threw, or else returns all warnings. Collective.
  std::vector<std::string> finish();

  /// Since the run began.
  [[nodiscard]] double seconds() const { return clock_.seconds(); }

 private:
  template <class News>
  void tell(const std::function<void(const News&)>& listener, const News& news) {
    try {
      if (comm_.is_root() && listener && !failure_) listener(news);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  bool wants_to_stop();

  const Observer& observer_;
  std::optional<double> time_limit_;
  bool is_strict_;
  const Communicator& comm_;
  std::vector<std::string> warnings_;
  Stopwatch clock_;
  std::exception_ptr failure_;
  bool is_stopped_ = false;
};

}  // namespace tercet
