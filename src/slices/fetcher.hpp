#pragma once

#include <future>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "plan/plan.hpp"
#include "plan/step.hpp"
#include "transport/transport.hpp"

namespace tercet {

/// A block to bring from where it is kept to `place` bytes into the pool.
struct Move {
  Home home;
  Index bytes;
  Index place;
};

std::vector<Move> moves_of(const Plan& plan, std::span<const Fetch> fetches);

/// Brings blocks into slots, and serves this rank's to the others. All calls but `poll` are
/// collective.
///
/// A rank tells the owners what it needs, over MPI, before the transport moves it. The owners could
/// derive that, but only by each following the schedule and the cache of every rank.
class Fetcher {
 public:
  Fetcher(Memory memory, Device& device, Transport& transport, const Communicator& comm);
  ~Fetcher() { transport_.abandon(); }
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;

  /// Starts the early moves of a step.
  void start(std::span<const Move> early, std::span<const Move> late);
  void poll() { transport_.poll(); }
  /// Once the step before is computed: waits for the early moves, and makes the late ones.
  void finish();

  [[nodiscard]] Index bytes_sent() const { return bytes_sent_; }

 private:
  struct Request {
    Index offset;
    Index bytes;
    std::int32_t owner;
    std::int16_t on_host;
    std::int16_t is_late;
  };
  struct Copy {
    std::byte* to;
    std::byte* from;
    Index bytes;
  };
  struct Phase {
    Exchange exchange;
    std::vector<Copy> copies;  ///< From this rank's pool or pinned memory,
    std::vector<Copy> reads;   ///< and from its scratch file, in pieces that a reader can stage.
  };

  void agree(std::span<const Move> early, std::span<const Move> late);
  void list(std::span<const Move> moves, bool is_late);
  void start(const Phase& phase);
  void finish(const Phase& phase);
  void read(std::span<const Copy> pieces, std::byte* staging) const;
  [[nodiscard]] std::byte* own(Index offset, bool on_host) const;

  Memory memory_;
  Device& device_;
  Transport& transport_;
  const Communicator& comm_;
  std::array<Phase, 2> phases_;  ///< Early and late.
  std::vector<Request> asked_;
  std::vector<Request> asked_of_us_;
  Index bytes_sent_ = 0;
  Index readers_;
  Buffer staging_;  ///< Between the scratch file and the pool, for each reader.
  /// Last, as its end waits for threads that use the rest.
  std::vector<std::future<void>> reading_;
};

}  // namespace tercet
