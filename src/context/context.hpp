#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "host/scratch_file.hpp"
#include "host/threads.hpp"
#include "plan/machine.hpp"
#include "tercet/options.hpp"
#include "transport/transport.hpp"

namespace tercet {

/// Memory from `Context::take`, which it must not outlive.
struct Pool {
  Buffer on_device;
  Buffer on_host;
  std::unique_ptr<host::ScratchFile> on_disk;  ///< In place of `on_host`.

  [[nodiscard]] Memory memory() const {
    return {on_device.get(), on_disk ? on_disk->data() : on_host.get(), on_disk.get()};
  }
};

/// The threads, device, memory and transport of one rank, chosen in agreement with the others.
/// Between calls it holds an open device and transport, and nothing of MPI's.
class Context {
 public:
  using Warn = std::function<void(const std::string&)>;

  Context() = default;
  Context(const Options& options, const Communicator& comm, const Warn& warn) {
    begin(options, comm, warn);
  }
  ~Context() { close(); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Runs a call, on a duplicate of `parent` and on `kept`, or on a context of its own if that is
  /// null or busy. A call that throws leaves it closed. Collective.
  static void serve(Context* kept, MPI_Comm parent, double timeout,
                    const std::function<void(Context&, Communicator&)>& call);
  /// Opens what is not open as `options` ask. `comm` must last through the call. Collective.
  void begin(const Options& options, const Communicator& comm, const Warn& warn);
  /// Ends a call that went well. Collective.
  void finish();

  [[nodiscard]] const Communicator& comm() const { return *comm_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Transport& transport() const { return *connection_.transport; }
  [[nodiscard]] TransportChoice transport_choice() const { return connection_.choice; }
  /// What all ranks call the device and transport that they opened together; 0 if these end with
  /// the call.
  [[nodiscard]] std::uint64_t opening() const { return opening_; }

  /// What a plan may use: what was asked less the pools that are held, or most of what is free
  /// now, shared fairly. Collective.
  [[nodiscard]] Machine machine() const;
  /// The bytes of the pools on the device.
  [[nodiscard]] Index held() const { return held_; }
  /// Zeros on the device, and a host tier that is in memory or in a scratch file. Collective.
  [[nodiscard]] Pool take(Index bytes, Index host_bytes = 0, bool on_disk = false);

  /// NCCL cannot send from a file, so this changes to MPI. Collective, and before any sweep.
  void prepare_for_scratch(const Warn& warn);

 private:
  /// All that the choice of device and transport depends on. The numbers are the GPU that was asked
  /// for or is current, the rank on the node, the rank, and the count of ranks.
  using Request =
      std::tuple<BackendChoice, CpuGemm, TransportChoice, std::optional<int>, int, int, int>;

  void open(int rank_on_node, const Warn& warn);
  /// Makes the device current. False if none is open.
  bool resume();
  void close();

  std::atomic<bool> is_lent_ = false;      ///< A caller keeps it, and a call is under way.
  std::optional<Communicator> duplicate_;  ///< Always in this place, as the transport refers to it.
  const Communicator* comm_ = nullptr;
  Options options_;
  int threads_ = 0;
  std::optional<host::Threads> thread_setting_;
  std::unique_ptr<Device> device_;
  Connection connection_;
  Request request_;
  std::uint64_t opening_ = 0;
  int process_ = 0;  ///< That opened the device.
  Index held_ = 0;
  Index held_on_host_ = 0;
};

}  // namespace tercet
