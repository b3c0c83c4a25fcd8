#pragma once

#include <span>
#include <vector>

#include "backend/device.hpp"
#include "comm/communicator.hpp"

namespace tercet {

/// What a rank that waits in vain says it was doing.
constexpr std::string_view loading = "the load";

/// Takes packets to their owners, and has the back end store those that arrive.
class Scatter {
 public:
  /// `scratch` is the host tier, if that is on a disk.
  Scatter(Device& device, Backend& backend, host::ScratchFile* scratch, const Communicator& comm)
      : backend_(backend),
        scratch_(scratch),
        comm_(comm),
        send_buffer_(device),
        receive_buffer_(device) {}

  /// Sorts the threads' lists by owner. Does not communicate.
  void pack(std::span<const std::span<const Packet>> lists);
  /// Sends what was packed, and takes in what the others packed, a bounded part at a time.
  /// Collective.
  void deliver();

  [[nodiscard]] Index bytes_sent() const { return bytes_sent_; }

 private:
  /// Room for packets in memory that the device can read.
  class PacketBuffer {
   public:
    explicit PacketBuffer(Device& device) : device_(device) {}
    /// Loses the contents.
    void reserve(Index packets);
    [[nodiscard]] Index capacity() const { return capacity_; }
    [[nodiscard]] std::span<Packet> part(Index begin, Index count) const {
      return {elements_at<Packet>(buffer_.get()) + begin, static_cast<std::size_t>(count)};
    }

   private:
    Device& device_;
    Buffer buffer_;
    Index capacity_ = 0;
  };

  void store(std::span<const Packet> packets);

  Backend& backend_;
  host::ScratchFile* scratch_;
  const Communicator& comm_;
  PacketBuffer send_buffer_;
  PacketBuffer receive_buffer_;
  std::vector<Index> outgoing_;  ///< Packets in the send buffer, by owner.
  Index bytes_sent_ = 0;
};

}  // namespace tercet
