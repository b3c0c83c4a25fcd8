#include "slices/fetcher.hpp"

#include <omp.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "comm/requests.hpp"
#include "host/scratch_file.hpp"
#include "trace/range.hpp"

namespace tercet {
namespace {

constexpr std::string_view what = "the request for slices";
constexpr Index staging_bytes = 2 * MiB;

/// The threads that read a scratch file. One cannot keep up with a GPU, even from the page cache,
/// while a CPU has no core to spare.
int readers_for(const Device& device) {
  return device.info().is_gpu ? std::min(4, omp_get_max_threads()) : 1;
}

}  // namespace

std::vector<Move> moves_of(const Plan& plan, std::span<const Fetch> fetches) {
  std::vector<Move> moves;
  for (const Fetch& fetch : fetches) {
    const Distribution::Cut cut = plan.cut(fetch.slice);
    for (Index block = 0; block < cut.blocks; ++block) {
      moves.push_back(
          {plan.home(fetch.slice, block), cut.block_bytes, fetch.place + block * cut.block_bytes});
    }
  }
  return moves;
}

Fetcher::Fetcher(Memory memory, Device& device, Transport& transport, const Communicator& comm)
    : memory_(memory),
      device_(device),
      transport_(transport),
      comm_(comm),
      readers_(memory.scratch != nullptr ? readers_for(device) : 0),
      staging_(device.allocate_host(readers_ * staging_bytes)) {}

void Fetcher::start(std::span<const Move> early, std::span<const Move> late) {
  const trace::Range range("exchange");
  agree(early, late);
  start(phases_[0]);
}

void Fetcher::finish() {
  const trace::Range range("exchange");
  finish(phases_[0]);
  start(phases_[1]);
  finish(phases_[1]);
}

void Fetcher::agree(std::span<const Move> early, std::span<const Move> late) {
  for (Phase& phase : phases_) {
    phase.exchange.sends.clear();
    phase.exchange.receives.clear();
    phase.copies.clear();
    phase.reads.clear();
  }
  asked_.clear();
  list(early, false);
  list(late, true);

  // Stable, as an owner answers in the order in which it is asked.
  std::stable_sort(asked_.begin(), asked_.end(),
                   [](const Request& x, const Request& y) { return x.owner < y.owner; });
  std::vector<Index> outgoing(comm_.size());
  for (const Request& request : asked_) ++outgoing[request.owner];
  const std::vector<Index> incoming = comm_.transpose(outgoing, what);
  asked_of_us_.resize(std::accumulate(incoming.begin(), incoming.end(), Index{0}));

  Requests messages(comm_, Tag::request, what);
  Request* to_send = asked_.data();
  Request* to_receive = asked_of_us_.data();
  for (int peer = 0; peer < comm_.size(); ++peer) {
    if (incoming[peer] > 0)
      messages.receive(peer, std::as_writable_bytes(std::span(to_receive, incoming[peer])));
    if (outgoing[peer] > 0) messages.send(peer, std::as_bytes(std::span(to_send, outgoing[peer])));
    to_receive += incoming[peer];
    to_send += outgoing[peer];
  }
  messages.wait_for_all();

  const Request* request = asked_of_us_.data();
  for (int peer = 0; peer < comm_.size(); ++peer) {
    for (Index n = 0; n < incoming[peer]; ++n, ++request) {
      phases_[request->is_late].exchange.sends.push_back(
          {peer, own(request->offset, request->on_host != 0), request->bytes});
      bytes_sent_ += request->bytes;
    }
  }
}

void Fetcher::list(std::span<const Move> moves, bool is_late) {
  Phase& phase = phases_[is_late ? 1 : 0];
  for (const auto& [home, bytes, place] : moves) {
    std::byte* const to = memory_.pool + place;
    if (home.rank != comm_.rank()) {
      phase.exchange.receives.push_back({home.rank, to, bytes});
      asked_.push_back({home.offset, bytes, home.rank, home.on_host, is_late});
    } else if (home.on_host && memory_.scratch != nullptr) {
      for (Index done = 0; done < bytes; done += staging_bytes) {
        phase.reads.push_back(
            {to + done, own(home.offset + done, true), std::min(staging_bytes, bytes - done)});
      }
    } else {
      phase.copies.push_back({to, own(home.offset, home.on_host), bytes});
    }
  }
}

void Fetcher::start(const Phase& phase) {
  const Index count = std::ssize(phase.reads);
  const Index readers = std::min(readers_, count);
  for (Index reader = 0; reader < readers; ++reader) {
    const std::span share(phase.reads.data() + count * reader / readers,
                          phase.reads.data() + count * (reader + 1) / readers);
    reading_.push_back(std::async(std::launch::async, &Fetcher::read, this, share,
                                  staging_.get() + reader * staging_bytes));
  }
  transport_.start(phase.exchange);
  for (const Copy& copy : phase.copies) device_.start_copy(copy.to, copy.from, copy.bytes);
}

void Fetcher::finish(const Phase& phase) {
  transport_.finish();
  device_.finish_copies();
  for (std::future<void>& reader : std::exchange(reading_, {})) reader.get();
  if (memory_.scratch != nullptr && !phase.exchange.sends.empty()) memory_.scratch->release();
}

void Fetcher::read(std::span<const Copy> pieces, std::byte* staging) const {
  for (const Copy& piece : pieces) {
    memory_.scratch->read({staging, static_cast<std::size_t>(piece.bytes)}, piece.from);
    device_.copy(piece.to, staging, piece.bytes);
  }
}

std::byte* Fetcher::own(Index offset, bool on_host) const {
  return (on_host ? memory_.host_tier : memory_.pool) + offset;
}

}  // namespace tercet
