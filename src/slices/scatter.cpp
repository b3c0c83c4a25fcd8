#include "slices/scatter.hpp"

#include <algorithm>
#include <utility>

#include "comm/requests.hpp"
#include "host/scratch_file.hpp"

namespace tercet {

constexpr Index page_bytes = 4 * KiB;

Scatter::Scatter(const Destination& to, const Communicator& comm)
    : backend_(to.backend),
      scratch_(to.memory.scratch),
      most_touched_(std::max(256 * MiB, to.plan.machine.host_memory) / page_bytes),
      comm_(comm),
      send_buffer_(to.device),
      receive_buffer_(to.device) {
  for (int n = 0; n < to.plan.machine.threads; ++n) {
    lists_.emplace_back(to.device);
    packed_lists_.emplace_back(to.device);
  }
}

void Scatter::pack() {
  backend_.finish_storing();  // The last slab went in while this one was read.
  comm_.size() == 1 ? lists_.swap(packed_lists_) : sort_by_owner();
}

void Scatter::sort_by_owner() {
  // A counting sort: cursors[list][owner] first counts, then points into the send buffer.
  const int ranks = comm_.size();
  constexpr int cache_line = 8;
  std::vector cursors(lists_.size(), std::vector<Index>(ranks + cache_line));
#pragma omp parallel for schedule(static, 1)
  for (std::size_t n = 0; n < lists_.size(); ++n) {
    for (const Packet& packet : lists_[n].packets()) ++cursors[n][packet.owner];
  }
  outgoing_.assign(ranks, 0);
  Index total = 0;
  for (int owner = 0; owner < ranks; ++owner) {
    for (std::vector<Index>& cursor : cursors) {
      outgoing_[owner] += cursor[owner];
      total += std::exchange(cursor[owner], total);
    }
  }
  send_buffer_.resize(total);
  const std::span<Packet> send_buffer = send_buffer_.packets();
#pragma omp parallel for schedule(static, 1)
  for (std::size_t n = 0; n < lists_.size(); ++n) {
    for (const Packet& packet : lists_[n].packets())
      send_buffer[cursors[n][packet.owner]++] = packet;
  }
}

void Scatter::deliver() {
  if (comm_.size() == 1) {
    for (const PacketList& list : packed_lists_) store(list.packets());
    return;
  }
  std::vector<Index> incoming = comm_.transpose(outgoing_, loading);
  incoming[comm_.rank()] = 0;
  const Index longest = *std::max_element(incoming.begin(), incoming.end());
  comm_.together(
      loading, [&] { receive_buffer_.resize(std::max(longest, 4 * MiB / Index{sizeof(Packet)})); });
  const std::span<Packet> room = receive_buffer_.room();

  // All sends go out first, so the order in which anybody receives cannot deadlock.
  Requests sends(comm_, Tag::load, loading);
  std::span<const Packet> own;
  Index begin = 0;
  for (int peer = 0; peer < comm_.size(); begin += outgoing_[peer++]) {
    const std::span<const Packet> packets = send_buffer_.packets().subspan(begin, outgoing_[peer]);
    if (peer == comm_.rank()) {
      own = packets;
    } else if (!packets.empty()) {
      sends.send(peer, std::as_bytes(packets));
      bytes_sent_ += static_cast<Index>(packets.size_bytes());
    }
  }
  store(own);

  Requests receives(comm_, Tag::load, loading);
  Index filled = 0;
  const auto empty_receive_buffer = [&] {
    receives.wait_for_all();
    store(room.first(std::exchange(filled, 0)));
    backend_.finish_storing();
  };
  for (int shift = 1; shift < comm_.size(); ++shift) {
    const int peer = (comm_.rank() + shift) % comm_.size();
    if (incoming[peer] == 0) continue;
    if (filled + incoming[peer] > std::ssize(room)) empty_receive_buffer();
    receives.receive(peer, std::as_writable_bytes(room.subspan(filled, incoming[peer])));
    filled += incoming[peer];
  }
  if (filled > 0) empty_receive_buffer();
  sends.wait_for_all();
}

void Scatter::store(std::span<const Packet> packets) {
  if (scratch_ == nullptr) return backend_.store(packets);
  while (!packets.empty()) {
    const Index count = std::min(most_touched_ - touched_, std::ssize(packets));
    backend_.store(packets.first(count));
    packets = packets.subspan(count);
    touched_ += count;
    if (touched_ == most_touched_) finish();
  }
}

void Scatter::finish() {
  backend_.finish_storing();
  if (std::exchange(touched_, 0) > 0) scratch_->release();
}

}  // namespace tercet
