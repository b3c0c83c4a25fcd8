#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "backend/device.hpp"
#include "comm/communicator.hpp"
#include "host/threads.hpp"
#include "tercet/options.hpp"
#include "transport/transport.hpp"

namespace tercet {

/// The threads, device and transport of one rank, chosen in agreement with the others.
class Hardware {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// Collective. `options` and `comm` must outlive it.
  Hardware(const Options& options, const Communicator& comm, const Warn& warn);

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Transport& transport() const { return *connection_.transport; }
  [[nodiscard]] TransportChoice transport_choice() const { return connection_.choice; }

  /// What the plan may use: as asked, or most of what is free now, shared fairly. Collective.
  [[nodiscard]] Machine machine() const;

  /// NCCL cannot send from a file, so this changes to MPI. Collective, and before any sweep.
  void prepare_for_scratch(const Warn& warn);

 private:
  const Options& options_;
  const Communicator& comm_;
  int threads_;
  std::optional<host::Threads> thread_setting_;
  std::unique_ptr<Device> device_;
  Connection connection_;
};

}  // namespace tercet
