#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "slices/destination.hpp"
#include "slices/packet_list.hpp"

namespace tercet {

/// What a rank that waits in vain says it was doing.
constexpr std::string_view loading = "the load";

/// Takes packets to their owners, and has the back end store those that arrive.
class Scatter {
 public:
  Scatter(const Destination& to, const Communicator& comm);

  /// One for each thread, to be filled before `pack`.
  [[nodiscard]] std::span<PacketList> lists() { return lists_; }
  /// Does not communicate.
  void pack();
  /// Sends what was packed, and takes in what the others packed, a bounded part at a time.
  /// Collective.
  void deliver();

  /// Waits until all is stored. Does not communicate.
  void finish();

  [[nodiscard]] Index bytes_sent() const { return bytes_sent_; }

 private:
  void sort_by_owner();
  void store(std::span<const Packet> packets);

  Backend& backend_;
  host::ScratchFile* scratch_;
  /// Each packet may touch a page of the scratch file, which counts as memory until it is released.
  Index most_touched_;
  Index touched_ = 0;
  const Communicator& comm_;
  std::vector<PacketList> lists_;
  /// One rank has nothing to sort. Its device reads these lists while the others are filled.
  std::vector<PacketList> packed_lists_;
  PacketList send_buffer_;
  PacketList receive_buffer_;
  std::vector<Index> outgoing_;  ///< Packets in the send buffer, by owner.
  Index bytes_sent_ = 0;
};

}  // namespace tercet
