#include "plan/slot_cache.hpp"

#include <utility>

namespace tercet {

std::optional<Index> SlotCache::find(std::int32_t slice) const {
  const auto found = slot_of_.find(slice);
  if (found == slot_of_.end()) return {};
  return found->second;
}

void SlotCache::link_as_newest(std::int32_t slot) {
  const std::int32_t newest = std::exchange(at(oldest_).older, slot);
  at(slot).older = newest;
  at(slot).newer = oldest_;
  at(newest).newer = slot;
}

void SlotCache::use(Index slot, Index step) {
  Slot& entry = at(slot);
  entry.last_used = step;
  if (slot == oldest_) {
    oldest_ = entry.newer;  // In a ring, that makes it the newest.
    return;
  }
  at(entry.older).newer = entry.newer;
  at(entry.newer).older = entry.older;
  link_as_newest(static_cast<std::int32_t>(slot));
}

SlotCache::Claim SlotCache::claim(std::int32_t slice, Index step) {
  if (const auto stale = find(slice)) at(*stale).slice = none;
  if (std::ssize(slots_) < capacity_) {
    const auto slot = static_cast<std::int32_t>(slots_.size());
    slots_.push_back({slice, slot, slot, step});
    link_as_newest(slot);
    slot_of_[slice] = slot;
    return {slot, never};
  }
  const std::int32_t slot = oldest_;
  const Claim claim{slot, at(slot).last_used};
  if (auto node = slot_of_.extract(std::exchange(at(slot).slice, slice))) {
    node.key() = slice;  // Reusing the node spares an allocation.
    slot_of_.insert(std::move(node));
  }
  slot_of_[slice] = slot;
  use(slot, step);
  return claim;
}

}  // namespace tercet
