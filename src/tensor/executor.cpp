#include "tensor/executor.hpp"

#include <algorithm>
#include <cassert>
#include <map>
#include <utility>

#include "input/box_walk.hpp"
#include "trace/range.hpp"

namespace tercet::tensor {
namespace {

constexpr std::string_view what = "a contraction";

/// Neighbours in one tile that lie evenly apart in a window.
struct Run {
  int tile;
  Index begin;
  Index count;
  Index first;
  Index step;
};

std::vector<Run> runs_of(const Axis* axis, std::span<const Index> places) {
  if (axis == nullptr) return {{0, 0, 1, 0, 0}};
  std::map<Index, Index> sorted;
  for (Index n = 0; n < std::ssize(places); ++n) {
    if (places[n] >= 0) sorted[places[n]] = n;
  }
  std::vector<Run> runs;
  int tile = 0;
  for (const auto& [place, n] : sorted) {
    while (place >= axis->tiles[tile].first + axis->tiles[tile].extent) ++tile;
    const Index local = place - axis->tiles[tile].first;
    Run* last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->tile == tile && local == last->begin + last->count &&
        (last->count == 1 || n == last->first + last->count * last->step)) {
      last->step = (n - last->first) / last->count++;
    } else {
      runs.push_back({tile, local, 1, n, 1});
    }
  }
  return runs;
}

/// Calls `visit` with each box of the window that lies in one block.
template <class Visit>
void for_each_view(const Shape& shape, const Window& window, Visit visit) {
  std::array<std::vector<Run>, 4> runs;
  Box all;
  for (std::size_t n = 0; n < runs.size(); ++n) {
    runs[n] = runs_of(n < shape.axes.size() ? shape.axes[n].get() : nullptr, window.places[n]);
    all.extent[n] = std::ssize(runs[n]);
  }
  View view{.planes = window.planes, .plane_stride = window.plane_stride};
  for (Index number = 0; number < all.size(); ++number) {
    const Axes at = nth_element_of(all, false, number);
    double* data = window.data;
    for (std::size_t n = 0; n < runs.size(); ++n) {
      const Run& run = runs[n][at[n]];
      view.block[n] = run.tile;
      view.begin[n] = run.begin;
      view.extent[n] = run.count;
      view.stride[n] = run.step * window.stride[n];
      data += run.first * window.stride[n];
    }
    view.data = reinterpret_cast<std::byte*>(data);
    visit(view);
  }
}

}  // namespace

Executor::Executor(const Arrangement& arrangement, std::array<Memory, 2> memory, Device& device,
                   Transport* transport, const Communicator& comm)
    : arrangement_(arrangement),
      schedule_(arrangement, memory, comm.rank()),
      device_(device),
      comm_(comm) {
  if (comm.size() > 1 && transport != nullptr)
    fetcher_.emplace(memory[0], device, *transport, comm);
}

Executor::Routine::Row Executor::row_of(std::string name,
                                        const std::function<std::vector<Schedule::Step>()>& plan) {
  Routine::Row row{std::move(name), {}, 0};
  comm_.together(what, [&] { row.steps = plan(); });
  // The first step never has a move.
  const Index most = comm_.reduced(Communicator::Op::max, Index{std::ssize(row.steps)}, what);
  row.rounds = most > 1 ? most : 0;
  return row;
}

Executor::Routine Executor::prepare(const Table& table, bool is_low) {
  Routine routine;
  for (const Contraction& contraction : table) {
    const Term& result = contraction.result;
    routine.rows.push_back(row_of(contraction.text(), [&] {
      return schedule_.steps(contraction.value, result.letters, own_blocks(result.tensor),
                             contraction.write,
                             contraction.is_low || (is_low && contraction.is_costly()));
    }));
    for (const Schedule::Step& step : routine.rows.back().steps) {
      for (const Schedule::Operation& operation : step.operations) {
        for (const Product& product : operation.products) routine.flop += product.flop();
      }
    }
  }
  return routine;
}

void Executor::run(const Routine& routine) {
  for (const Routine::Row& row : routine.rows) run(row);
}

void Executor::run(const Routine::Row& row) {
  const trace::Range range(row.name.c_str());
  if (row.rounds == 0) return enqueue(row.steps.front());
  device_.wait();  // Before this rank serves its blocks.
  for (Index n = 0; n < row.rounds; ++n) {
    fetcher_->start(
        n + 1 < std::ssize(row.steps) ? row.steps[n + 1].moves : std::span<const Move>(), {});
    if (n < std::ssize(row.steps)) enqueue(row.steps[n]);
    comm_.await(what, [&] { return fetcher_->poll(), device_.is_idle(); });
    fetcher_->finish();
  }
}

void Executor::enqueue(const Schedule::Step& step) {
  for (const auto& [boxes, products] : step.operations) {
    device_.reorder(boxes);
    for (const Product& product : products) {
      // CUDA loads a kernel at its first launch, which can deadlock beside a waiting NCCL kernel.
      const Index kind = (product.is_low ? 4 : 0) + (product.left.transposed ? 2 : 0) +
                         (product.right.transposed ? 1 : 0);
      if (fetcher_ &&
          known_products_.insert({product.rows, product.columns, product.depth, kind}).second) {
        fetcher_->finish();
      }
      device_.multiply(product);
    }
    if (fetcher_) fetcher_->poll();
  }
}

double Executor::dot(const BlockTensor& x, const BlockTensor& y) {
  assert(&x.shape() == &y.shape());
  std::map<int, std::array<Index, 2>> stretches;  // By weight: the first double, and their count.
  for (const Owners::Entry& entry : arrangement_.place(x).owners->entries) {
    if (entry.rank != comm_.rank()) continue;
    stretches.insert({entry.weight, {entry.offset, 0}}).first->second[1] +=
        x.shape().doubles(entry.block);
  }
  double sum = 0;
  for (const auto& [weight, stretch] : stretches) {
    sum += weight * device_.dot(schedule_.share(x) + stretch[0], schedule_.share(y) + stretch[0],
                                stretch[1]);
  }
  return comm_.reduced(Communicator::Op::sum, sum, what);
}

void Executor::write(const BlockTensor& tensor, const Window& window, Effect effect,
                     const std::function<void()>& fill) {
  constexpr std::size_t at_once = 4096;
  std::vector<Reorder> boxes;
  for_each_view(tensor.shape(), window, [&](const View& from) {
    const Owners::Entry* entry = arrangement_.place(tensor).owners->find(from.block);
    if (entry == nullptr || entry->rank != comm_.rank()) return;
    if (fill) fill();
    View to = schedule_.whole(tensor, *entry);
    to.data += offset_of(from.begin, to.stride) * sizeof(double);
    to.extent = from.extent;
    add_boxes(boxes, to, &from, effect);
    if (boxes.size() >= at_once) device_.reorder(std::exchange(boxes, {}));
  });
  device_.reorder(boxes);
}

void Executor::clear(const BlockTensor& tensor) {
  std::vector<Reorder> boxes;
  for (const View& view : own_blocks(tensor)) add_boxes(boxes, view, nullptr, {});
  device_.reorder(boxes);
}

void Executor::read(const BlockTensor& tensor, const Window& window, Write write, double factor) {
  run(row_of(tensor.name(), [&] { return steps_to_read(tensor, window, write, factor); }));
}

std::vector<Schedule::Step> Executor::steps_to_read(const BlockTensor& tensor, const Window& window,
                                                    Write write, double factor) {
  const std::string letters = std::string("pqrs").substr(0, tensor.shape().axes.size());
  std::vector<View> views;
  for_each_view(tensor.shape(), window, [&](const View& view) { views.push_back(view); });
  return schedule_.steps(factor * tensor(letters), letters, std::move(views), write, false);
}

}  // namespace tercet::tensor
