#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/orbitals.hpp"
#include "device/device.hpp"
#include "passes/packet.hpp"
#include "plan/offsets.hpp"
#include "plan/plan.hpp"
#include "plan/step.hpp"

namespace tercet {

struct AdjointPass;

/// The arithmetic of one plan on one pool. Unless it says otherwise, a call returns when its
/// work is done.
class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  /// Makes the pool zero again, for another load.
  virtual void clear() = 0;

  /// Writes loaded values into this rank's blocks. `packets` lie in memory from `allocate_host`,
  /// and must stay as they are until `finish_storing`.
  virtual void store(std::span<const Packet> packets) = 0;
  /// Likewise values from another pool of this device, rounded, at `offset` bytes into this one.
  virtual void store(std::span<const double> values, Index offset) = 0;
  virtual void finish_storing() {}

  /// After the load and before the first step. It also does whatever is slow only the first time.
  virtual void prepare(const Orbitals& orbitals, const Scales& scales) = 0;

  /// Makes the step's slices and computes its tasks, calling `meanwhile` often, on this thread.
  /// With several lanes it may return at once, and the next step is prepared while this one runs.
  virtual void compute(const Step& step, const std::function<void()>& meanwhile) = 0;

  /// In order with the device's general arithmetic, and like that it may return at once.
  virtual void differentiate(const AdjointPass& pass) = 0;

  /// The energies of the tasks since the last call, of which there may be `Plan::energy_capacity`.
  virtual std::vector<Energy> take_energies() = 0;
};

/// All three arguments must outlive the result.
std::unique_ptr<Backend> make_backend(Device& device, const Plan& plan, Memory memory);
/// What that calls for a GPU.
std::unique_ptr<Backend> make_gpu_backend(Device& device, const Plan& plan, Memory memory);

}  // namespace tercet
