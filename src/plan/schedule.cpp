#include "plan/schedule.hpp"

#include <algorithm>

namespace tercet {
namespace {

Triple tiles_of(const Task& task, Form form, int order) {
  return arranged({task.a, task.b, task.c}, virtual_order(form, order));
}

}  // namespace

Schedule::Schedule(const Plan& plan, const Share& share, int rank)
    : plan_(&plan), method_(plan.layout.method()), share_(share), rank_(rank) {
  for (const Family family : families) caches_[family] = SlotCache(plan.storage[family].slots);
}

std::vector<Fetch> Schedule::preload() {
  const bool owns_everything = std::all_of(families.begin(), families.end(), [&](Family family) {
    return is_made(method_, family) || plan_->storage[family].slots == 0;
  });
  if (owns_everything || !plan_->holds_everything()) return {};
  Step step;
  for (Index n = 0; n < share_.size(); ++n) {
    list_needs(share_.at(n), true);
    acquire(step);
  }
  step.early.insert(step.early.end(), step.late.begin(), step.late.end());
  return step.early;
}

void Schedule::next(Step& step) {
  step.early.clear();
  step.late.clear();
  step.makes.clear();
  step.tasks.clear();
  ++step_;
  slots_in_step_ = {};
  for (; !finished() && std::ssize(step.tasks) < plan_->batch; ++next_task_) {
    const Task task = share_.at(next_task_);
    list_needs(task, false);
    if (!has_room(step.tasks.empty())) break;
    acquire(step);
    step.tasks.push_back(placed(task));
  }
}

void Schedule::list_needs(const Task& task, bool to_preload) {
  const Layout& layout = plan_->layout;
  needs_.clear();
  for (int order = 0; order < order_count(method_.form); ++order) {
    const auto [p, q, r] = tiles_of(task, method_.form, order);
    for (int channel = 0; channel < method_.channels(); ++channel) {
      need(layout.slice(left_families[channel], p));
      const Slice right = layout.slice(right_families[channel], q, r);
      if (!is_made(method_, right.family)) {
        need(right);
        continue;
      }
      const std::size_t listed = needs_.size();
      if (!to_preload) need(right);
      if (to_preload || (needs_.size() > listed && !needs_.back().is_there)) {
        need(layout.slice(Family::vertex, q));
        need(layout.slice(Family::vertex, r));
        need(layout.slice(Family::pair, q, r));
      }
    }
    if (q >= r) need(layout.slice(Family::pair, q, r));
    if (method_.has_adjoint) need(layout.slice(Family::vertex, p));
  }
}

void Schedule::need(Slice slice) {
  const auto is_listed = [&](const Need& need) { return need.slice == slice; };
  if (std::any_of(needs_.begin(), needs_.end(), is_listed)) return;
  if (plan_->resident(slice, rank_)) return;
  const SlotCache& cache = caches_[slice.family];
  const std::optional<Index> slot = cache.find(slice.number);
  const bool is_there = slot && (plan_->machine.cache || cache.last_used(*slot) == step_);
  needs_.push_back({slice, is_there, slot.value_or(0)});
}

bool Schedule::has_room(bool is_first_task) const {
  if (is_first_task) return true;  // The plan has seen to that.
  PerFamily<Index> slots = slots_in_step_;
  for (const Need& need : needs_) {
    const Family family = need.slice.family;
    if (need.is_there && caches_[family].last_used(need.slot) == step_) continue;
    const Storage& kept = plan_->storage[family];
    // Where slices come and go, half the slots are left for the next step's to arrive in.
    const bool evicts = !plan_->machine.cache || kept.slots < kept.slots_for_all;
    const bool prefetches = evicts && plan_->machine.overlap && !is_made(method_, family);
    if (++slots[family] > (prefetches ? kept.slots / 2 : kept.slots)) return false;
  }
  return true;
}

void Schedule::acquire(Step& step) {
  // What is there comes first, so that it is not evicted for what is missing.
  for (const Need& need : needs_) {
    SlotCache& cache = caches_[need.slice.family];
    if (!need.is_there || cache.last_used(need.slot) == step_) continue;
    cache.use(need.slot, step_);
    ++slots_in_step_[need.slice.family];
  }
  for (Need& need : needs_) {
    if (need.is_there) continue;
    const SlotCache::Claim claim = caches_[need.slice.family].claim(need.slice.number, step_);
    need.slot = claim.slot;
    ++slots_in_step_[need.slice.family];
    if (is_made(method_, need.slice.family)) continue;
    const bool is_free = claim.last_used < step_ - 1;
    (plan_->machine.overlap && is_free ? step.early : step.late)
        .push_back({need.slice, place(need.slice)});
  }
  const Layout& layout = plan_->layout;
  for (const Need& need : needs_) {
    if (need.is_there || !is_made(method_, need.slice.family)) continue;
    const auto [b, c] = layout.tiles_of(need.slice);
    step.makes.push_back(
        {b, c, place(layout.slice(Family::vertex, b)), place(layout.slice(Family::vertex, c)),
         place(layout.slice(Family::pair, b, c)), place(need.slice), need.slice.family});
  }
}

Index Schedule::place(Slice slice) const {
  const Storage& kept = plan_->storage[slice.family];
  for (const Need& need : needs_) {
    if (need.slice == slice) return kept.slots_offset + need.slot * kept.distribution.slot_bytes();
  }
  return plan_->resident(slice, rank_).value();
}

PlacedTask Schedule::placed(const Task& task) const {
  const Layout& layout = plan_->layout;
  PlacedTask result{task};
  for (int channel = 0; channel < method_.channels(); ++channel) {
    for (int order = 0; order < order_count(method_.form); ++order) {
      const auto [p, q, r] = tiles_of(task, method_.form, order);
      result.left[channel][order] = place(layout.slice(left_families[channel], p));
      result.right[channel][order] = place(layout.slice(right_families[channel], q, r));
    }
  }
  result.pair = {place(layout.slice(Family::pair, task.b, task.c)),
                 place(layout.slice(Family::pair, task.a, task.c)),
                 place(layout.slice(Family::pair, task.a, task.b))};
  if (!method_.has_adjoint) return result;
  const auto vertex = [&](Index tile) { return place(layout.slice(Family::vertex, tile)); };
  result.vertex = {vertex(task.a), vertex(task.b), vertex(task.c)};
  return result;
}

}  // namespace tercet
