#pragma once

#include <span>
#include <vector>

#include "backend/device.hpp"
#include "comm/communicator.hpp"

namespace tercet {

/// Takes runs to their owners, and has the back end store those that arrive.
class Courier {
 public:
  Courier(Device& device, Backend& backend, const Communicator& comm)
      : backend_(backend), comm_(comm), outbox_(device), inbox_(device) {}

  /// Sorts the threads' lists by owner. Does not communicate.
  void pack(std::span<const std::vector<Run>> lists);
  /// Sends what was packed, and takes in what the others packed, a bounded part at a time.
  /// Collective.
  void deliver();

  [[nodiscard]] Index bytes_sent() const { return bytes_sent_; }

 private:
  /// Room for runs in memory that the device can read.
  class Tray {
   public:
    explicit Tray(Device& device) : device_(device) {}
    /// Loses the contents.
    void reserve(Index runs);
    [[nodiscard]] Index capacity() const { return capacity_; }
    [[nodiscard]] std::span<Run> part(Index begin, Index count) const {
      return {elements_at<Run>(buffer_.get()) + begin, static_cast<std::size_t>(count)};
    }

   private:
    Device& device_;
    Buffer buffer_;
    Index capacity_ = 0;
  };

  Backend& backend_;
  const Communicator& comm_;
  Tray outbox_;
  Tray inbox_;
  std::vector<Index> outgoing_;  ///< Runs in the outbox, by owner.
  Index bytes_sent_ = 0;
};

}  // namespace tercet
