#pragma once

#include <span>

#include "device/device.hpp"
#include "passes/packet.hpp"

namespace tercet {

/// Packets in memory that the device can read.
class PacketList {
 public:
  explicit PacketList(Device& device) : device_(&device) {}

  /// Loses the contents if the room must grow.
  void resize(Index packets) {
    size_ = packets;
    if (packets <= capacity_) return;
    buffer_.reset();
    capacity_ = packets + packets / 4;
    buffer_ = device_->allocate_host(capacity_ * Index{sizeof(Packet)});
  }

  [[nodiscard]] std::span<Packet> packets() const { return room().first(size_); }
  [[nodiscard]] std::span<Packet> room() const {
    return {elements_at<Packet>(buffer_.get()), static_cast<std::size_t>(capacity_)};
  }

 private:
  Device* device_;
  Buffer buffer_;
  Index size_ = 0;
  Index capacity_ = 0;
};

}  // namespace tercet
