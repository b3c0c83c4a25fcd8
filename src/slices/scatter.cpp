#include "slices/scatter.hpp"

#include <algorithm>
#include <utility>

#include "comm/requests.hpp"
#include "host/scratch_file.hpp"

namespace tercet {

void Scatter::PacketBuffer::reserve(Index packets) {
  if (packets <= capacity_) return;
  buffer_.reset();
  capacity_ = packets + packets / 4;
  buffer_ = device_.allocate_host(capacity_ * Index{sizeof(Packet)});
}

void Scatter::pack(std::span<const std::span<const Packet>> lists) {
  // A counting sort: cursors[list][owner] first counts, then points into the send buffer.
  const int ranks = comm_.size();
  constexpr int cache_line = 8;
  std::vector cursors(lists.size(), std::vector<Index>(ranks + cache_line));
#pragma omp parallel for schedule(static, 1)
  for (std::size_t n = 0; n < lists.size(); ++n) {
    if (ranks == 1) {
      cursors[n][0] = std::ssize(lists[n]);
    } else {
      for (const Packet& packet : lists[n]) ++cursors[n][packet.owner];
    }
  }
  outgoing_.assign(ranks, 0);
  Index total = 0;
  for (int owner = 0; owner < ranks; ++owner) {
    for (std::vector<Index>& cursor : cursors) {
      outgoing_[owner] += cursor[owner];
      total += std::exchange(cursor[owner], total);
    }
  }
  backend_.finish_storing();  // The last slab went in while this one was read.
  send_buffer_.reserve(total);
  const std::span<Packet> send_buffer = send_buffer_.part(0, total);
#pragma omp parallel for schedule(static, 1)
  for (std::size_t n = 0; n < lists.size(); ++n) {
    for (const Packet& packet : lists[n]) send_buffer[cursors[n][packet.owner]++] = packet;
  }
}

void Scatter::deliver() {
  std::vector<Index> incoming = comm_.transpose(outgoing_, loading);
  incoming[comm_.rank()] = 0;
  if (comm_.size() > 1) {
    const Index longest = *std::max_element(incoming.begin(), incoming.end());
    comm_.together(loading, [&] {
      receive_buffer_.reserve(std::max(longest, 4 * MiB / Index{sizeof(Packet)}));
    });
  }

  // All sends go out first, so the order in which anybody receives cannot deadlock.
  Requests sends(comm_, Tag::load, loading);
  std::span<const Packet> own;
  Index begin = 0;
  for (int peer = 0; peer < comm_.size(); begin += outgoing_[peer++]) {
    const std::span<const Packet> packets = send_buffer_.part(begin, outgoing_[peer]);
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
    store(receive_buffer_.part(0, std::exchange(filled, 0)));
    backend_.finish_storing();
  };
  for (int shift = 1; shift < comm_.size(); ++shift) {
    const int peer = (comm_.rank() + shift) % comm_.size();
    if (incoming[peer] == 0) continue;
    if (filled + incoming[peer] > receive_buffer_.capacity()) empty_receive_buffer();
    receives.receive(peer, std::as_writable_bytes(receive_buffer_.part(filled, incoming[peer])));
    filled += incoming[peer];
  }
  if (filled > 0) empty_receive_buffer();
  sends.wait_for_all();
}

void Scatter::store(std::span<const Packet> packets) {
  if (scratch_ == nullptr) return backend_.store(packets);
  // Each packet may touch pages of its own, which count as memory until they are released.
  constexpr std::size_t at_once = 1U << 16U;
  for (std::size_t done = 0; done < packets.size(); done += at_once) {
    backend_.store(packets.subspan(done, std::min(at_once, packets.size() - done)));
    scratch_->release();
  }
}

}  // namespace tercet
