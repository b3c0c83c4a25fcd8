#include "tensor/schedule.hpp"

#include <algorithm>
#include <utility>

#include "input/box_walk.hpp"
#include "tensor/multiplication.hpp"

namespace tercet::tensor {
namespace {

/// The same elements, with index n in the place that `order[n]` had.
View permuted(const View& view, const std::array<int, 4>& order) {
  View result = view;
  for (std::size_t n = 0; n < order.size(); ++n) {
    result.block[n] = view.block[order[n]];
    result.begin[n] = view.begin[order[n]];
    result.extent[n] = view.extent[order[n]];
    result.stride[n] = view.stride[order[n]];
  }
  return result;
}

}  // namespace

void add_boxes(std::vector<Reorder>& boxes, const View& to, const View* from, Effect effect) {
  const auto plane_of = [](const View& view, int plane) {
    return view.data + plane * view.plane_stride * (view.is_low ? sizeof(float) : sizeof(double));
  };
  for (int plane = 0; plane < to.planes; ++plane) {
    Reorder box{.to = plane_of(to, plane),
                .to_stride = to.stride,
                .factor = 0,
                .write = effect.write,
                .to_low = to.is_low};
    std::ranges::transform(to.extent, box.extent.begin(), narrow);
    const int source = effect.write == Write::divide ? 0 : plane;
    if (from != nullptr && source < std::min(from->planes, effect.planes)) {
      box.from = plane_of(*from, source);
      box.from_stride = from->stride;
      box.from_low = from->is_low;
      box.factor = effect.conjugates && source == 1 ? -effect.factor : effect.factor;
    }
    if (box.from != nullptr || effect.write != Write::add) boxes.push_back(box);
  }
}

double* Schedule::share(const BlockTensor& tensor) const {
  const Arrangement::Place& place = arrangement_.place(tensor);
  const Memory& memory = memory_[place.is_result ? 1 : 0];
  return elements_at<double>(place.on_host ? memory.host_tier : memory.pool, place.offset);
}

View Schedule::whole(const BlockTensor& tensor, const Owners::Entry& entry) const {
  const Shape& shape = tensor.shape();
  return {.block = entry.block,
          .extent = shape.extents(entry.block),
          .data = reinterpret_cast<std::byte*>(share(tensor) + entry.offset),
          .stride = dense_strides(shape.extents(entry.block), false),
          .planes = shape.planes,
          .plane_stride = shape.elements(entry.block)};
}

std::vector<View> Schedule::own_blocks(const BlockTensor& tensor) const {
  std::vector<View> views;
  for (const Owners::Entry& entry : arrangement_.place(tensor).owners->entries) {
    if (entry.rank == rank_) views.push_back(whole(tensor, entry));
  }
  return views;
}

std::vector<Schedule::Step> Schedule::steps(const Expression& value, const std::string& letters,
                                            std::vector<View> views, Write write, bool is_low) {
  first_number_.clear();
  slot_bytes_ = pool_alignment;
  Index parcels = 0;
  for (const BlockTensor& tensor : value.operands()) {
    const Owners& owners = *arrangement_.place(tensor).owners;
    first_number_[tensor] = narrow(parcels);
    parcels += std::ssize(owners.parcels);
    for (const Owners::Parcel& parcel : owners.parcels)
      slot_bytes_ = std::max(slot_bytes_, round_up(parcel.bytes, pool_alignment));
  }
  cache_ = SlotCache(arrangement_.slots.bytes / slot_bytes_);
  slots_left_ = 0;
  is_low_ = is_low;
  steps_.emplace_back();
  const Region& panels = arrangement_.panels;
  evaluate(value, letters, std::move(views), {write},
           {memory_[0].pool + panels.offset, static_cast<std::size_t>(panels.bytes)});
  return std::exchange(steps_, {});
}

void Schedule::evaluate(const Expression& value, const std::string& letters,
                        std::vector<View> views, Effect effect, std::span<std::byte> panels) {
  if (views.empty()) return;
  effect.factor *= value.factor;
  if (value.terms.size() == 2) {
    return Multiplication(*this, value, letters, views, effect, panels).add_steps();
  }
  const Term& term = value.terms.front();
  std::array order{0, 1, 2, 3};
  for (std::size_t n = 0; n < letters.size(); ++n)
    order[n] = narrow(Index(letters.find(term.letters[n])));
  for (View& view : views) view = permuted(view, order);
  effect.conjugates ^= term.is_conjugated;
  gather(term.tensor, views, effect, panels);
}

void Schedule::gather(const BlockTensor& tensor, std::span<const View> views, Effect effect,
                      std::span<std::byte> panels) {
  fence();
  std::vector<View> to_make;
  for (const View& view : views) {
    if (!tensor.shape().allows(view.block)) {
      add_boxes(operation().boxes, view, nullptr, effect);
    } else if (tensor.definition() != nullptr) {
      to_make.push_back(view);
    } else {
      const auto [block, symmetry] = tensor.shape().image(view.block);
      const Owners::Entry& entry = *arrangement_.place(tensor).owners->find(block);
      const View to = permuted(view, symmetry.order);
      View from = whole(tensor, entry);
      if (entry.rank != rank_) from.data = fetch(tensor, entry);
      from.data += offset_of(to.begin, from.stride) * sizeof(double);
      add_boxes(operation().boxes, to, &from,
                {effect.write, effect.factor * symmetry.sign, effect.conjugates, effect.planes});
    }
  }
  if (to_make.empty()) return;
  effect.planes = std::min(effect.planes, tensor.shape().planes);
  evaluate(*tensor.definition(), tensor.letters(), std::move(to_make), effect, panels);
}

/// A step uses at most half the slots, so the oldest is never one of this step or the last.
std::byte* Schedule::fetch(const BlockTensor& tensor, const Owners::Entry& entry) {
  const Arrangement::Place& place = arrangement_.place(tensor);
  const Owners::Parcel& parcel = place.owners->parcels[entry.parcel];
  const std::int32_t number = first_number_.at(tensor) + entry.parcel;
  std::optional<Index> slot = cache_.find(number);
  // Only a step of its own lets the move overlap with the products before it.
  if (slots_left_ == 0 || (!slot && has_product_)) {
    steps_.emplace_back();
    slots_left_ = arrangement_.slots.bytes / slot_bytes_ / 2;
    has_product_ = false;
  }
  const Index step = std::ssize(steps_);
  if (!slot || cache_.last_used(*slot) != step) --slots_left_;
  if (slot) {
    cache_.use(*slot, step);
  } else {
    slot = cache_.claim(number, step).slot;
    steps_.back().moves.push_back(
        {{entry.rank, place.on_host, place.offset + parcel.offset * Index{sizeof(double)}},
         parcel.bytes,
         arrangement_.slots.offset + *slot * slot_bytes_});
  }
  return memory_[0].pool + arrangement_.slots.offset + *slot * slot_bytes_ +
         (entry.offset - parcel.offset) * sizeof(double);
}

}  // namespace tercet::tensor
