#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "plan/plan.hpp"
#include "tercet/error.hpp"

namespace tercet {

/// Mixed precision starts with a sample of about so many tasks in FP64.
constexpr Index first_sample_size = 48;
/// With fewer tasks than this, mixed precision would repeat most of them, and FP64 runs instead.
constexpr Index fewest_tasks_for_mixed = 100;

struct Constraints {
  std::optional<Index> tile{};
  std::optional<Index> occupied_tile{};
  bool mixed = false;
  bool tile_is_saved = false;  ///< It is a checkpoint's, which the user cannot change.
};

/// The plans of a job's sweeps, which share their tile.
struct Plans {
  Plan exact;
  /// In low precision, where that is asked for and pays. With a tile given, it need only have tasks
  /// enough.
  std::optional<Plan> low;
  /// Both pools are held at once, and `low`'s slices are rounded from those of `exact`. Otherwise
  /// each takes the whole memory in its turn, and has a load of its own.
  bool share_load = false;

  [[nodiscard]] Index pool_bytes() const {
    return share_load ? exact.pool_bytes + first().pool_bytes
                      : std::max(exact.pool_bytes, first().pool_bytes);
  }
  [[nodiscard]] const Plan& first() const { return low ? *low : exact; }
};

/// No plan fits the memory. `Communicator::together` passes it on as a plain MemoryError.
class DoesNotFit : public MemoryError {
 public:
  DoesNotFit(const std::string& message, int fewest) : MemoryError(message), fewest_ranks(fewest) {}

  int fewest_ranks;  ///< That would fit with the same memory; 0 if no number would.
};

/// By the cost model: what the sample of a mixed run adds to its loop, with any load of its own.
double estimated_sample_seconds(const Plans& mixed);

/// Ways to the same energy, the preferred first.
using Methods = std::span<const std::shared_ptr<const Method>>;

/// For the first method that fits, if any does, the plans that the cost model ranks first.
std::optional<Plans> find_plans(Methods methods, const Machine& machine,
                                const Constraints& constraints);

/// Likewise, but throws DoesNotFit, which says what would do.
Plans make_plans(Methods methods, const Machine& machine, const Constraints& constraints);

/// The fewest ranks like those of `machine` that hold the job, or 0 if no number does.
int fewest_ranks(Methods methods, Machine machine, const Constraints& constraints);

}  // namespace tercet
