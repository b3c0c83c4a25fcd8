#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "input/parts.hpp"
#include "passes/walk.hpp"

namespace tercet::passes {

/// Room for one slab, which only grows.
struct Room {
  Buffer buffer;
  Index capacity = 0;
};

/// Brings slabs and their tables into a device's memory, and runs passes over them there. The host
/// reads the next slab while a GPU takes in the last one and works on it.
class Walker {
 public:
  /// On the host, which is never the device that a source means by `on_device`.
  Walker();
  explicit Walker(Device& device);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] bool is_gpu() const { return is_gpu_; }

  /// As `read_slab`, but its values lie on the device. All that take a room call `wait`.
  Slab read(Source& source, Tensor tensor, const TensorInfo& info, const Part& part, const Box& box,
            Room& room);
  /// Likewise any boxes, one after the other.
  std::span<const double> read(Source& source, Tensor tensor, const TensorInfo& info,
                               std::span<const Box> boxes, Room& room);
  /// Whether such a tensor is read with no visit to the host.
  [[nodiscard]] bool reaches(const TensorInfo& info) const;
  /// So many values, not yet written.
  std::span<double> reserve(Index count, Room& room);
  /// So many values, which `fill` writes on the host.
  std::span<const double> bring(Index count, const std::function<void(std::span<double>)>& fill,
                                Room& room);
  /// Until all walks are done.
  void wait();

  /// A table on the device, copied once. `items` must stay as they are while this object is used.
  template <class T>
  std::span<const T> keep(std::span<const T> items) {
    return {static_cast<const T*>(keep_bytes(std::as_bytes(items))), items.size()};
  }
  /// A table on the device until the next `wait`.
  template <class T>
  std::span<const T> lend(const std::vector<T>& items) {
    return {static_cast<const T*>(lend_bytes(std::as_bytes(std::span(items)))), items.size()};
  }
  /// Likewise, of `item(axis, index)`.
  template <class Item>
  auto per_axis(const Slab& slab, Item item) {
    PerAxis<decltype(item(0, 0))> tables{};
    std::vector<decltype(item(0, 0))> items;
    for (std::size_t axis = 0; axis < tables.size(); ++axis) {
      items.resize(slab.indices[axis].size());
      std::ranges::transform(slab.indices[axis], items.begin(),
                             [&](Index index) { return item(axis, index); });
      tables[axis] = lend(items).data();
    }
    return tables;
  }

  /// The memory of `into`, for a pass with a result of this size and so many bins.
  Buffer allocate(Index result_bytes, Index bins, Accumulators& into);
  void walk(const Slab& slab, const decltype(Walk::pass)& pass, const Accumulators& into);

 private:
  std::byte* grow(Room& room, Index bytes, bool is_pinned);
  const void* keep_bytes(std::span<const std::byte> bytes);
  const void* lend_bytes(std::span<const std::byte> bytes);
  void send_tables();

  Device& device_;
  bool is_gpu_;
  std::array<Room, 2> pinned_;  ///< In turn.
  std::map<std::pair<const std::byte*, std::size_t>, Buffer> kept_;
  Room tables_;  ///< The lent ones, and their copy on a GPU.
  Room tables_on_gpu_;
  std::vector<Buffer> outgrown_;
  Index lent_ = 0;  ///< Bytes, as is the next.
  Index sent_ = 0;
};

/// The totals and the bins of one pass over many slabs.
template <class Result>
class Sums {
 public:
  explicit Sums(Index bin_count = 0) : bins(bin_count) {}

  void add(Walker& walker, const Slab& slab, const decltype(Walk::pass)& pass) {
    if (device_ != &walker.device()) collect();
    if (!memory_) memory_ = walker.allocate(sizeof(Result), std::ssize(bins), into_);
    device_ = &walker.device();
    walker.walk(slab, pass, into_);
  }

  /// Of this rank's slabs on the last device. It waits for the device.
  [[nodiscard]] Result own() const {
    Result sum;
    for (const Result& part : fetch<Result>(into_.totals, into_.workers)) sum += part;
    return sum;
  }

  /// Collective, and once: fills `total` and `bins`.
  void merge(const Communicator& comm, std::string_view what) {
    comm.together(what, [&] { collect(); });
    comm.reduce(Communicator::Op::sum, std::span(total.sums.data(), total.sums.size()), what);
    total.most = comm.reduced(Communicator::Op::max, total.most, what);
    comm.reduce(Communicator::Op::sum, std::span(bins), what);
  }

  Result total;
  std::vector<double> bins;

 private:
  void collect() {
    total += own();
    const auto all = fetch<double>(into_.bins, into_.copies * into_.bin_stride);
    for (Index first = 0; first < std::ssize(all); first += into_.bin_stride) {
      std::transform(bins.begin(), bins.end(), all.begin() + first, bins.begin(), std::plus{});
    }
    memory_.reset();
    into_ = {};
  }

  template <class T>
  std::vector<T> fetch(const void* from, Index count) const {
    std::vector<T> items(count);
    if (count == 0) return items;
    device_->wait();
    device_->copy(reinterpret_cast<std::byte*>(items.data()), static_cast<const std::byte*>(from),
                  count * Index{sizeof(T)});
    return items;
  }

  Device* device_ = nullptr;
  Buffer memory_;
  Accumulators into_;
};

}  // namespace tercet::passes
