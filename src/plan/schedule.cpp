#include "plan/schedule.hpp"

#include <algorithm>

#include "plan/triples.hpp"

namespace tercet {
namespace {

constexpr std::array left_kinds{Kind::left, Kind::left_j};
constexpr std::array right_kinds{Kind::right, Kind::right_j};

Triple tiles_of(const Task& task, int order) { return arranged({task.a, task.b, task.c}, order); }

}  // namespace

Schedule::Schedule(const Plan& plan, const Share& share, int rank)
    : plan_(&plan), share_(share), rank_(rank) {
  for (const Kind kind : kinds) caches_[kind] = SlotCache(plan.shelves[kind].slots);
}

std::vector<Fetch> Schedule::preload() {
  const auto& shelves = plan_->shelves.items;
  const bool owns_everything = std::all_of(shelves.begin(), shelves.end(), [](const Shelf& shelf) {
    return shelf.is_made || shelf.slots == 0;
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
  for (int order = 0; order < 6; ++order) {
    const auto [p, q, r] = tiles_of(task, order);
    for (int channel = 0; channel < layout.problem.channels(); ++channel) {
      need(layout.slice(left_kinds[channel], p));
      const Slice right = layout.slice(right_kinds[channel], q, r);
      if (!plan_->shelves[right.kind].is_made) {
        need(right);
        continue;
      }
      const std::size_t listed = needs_.size();
      if (!to_preload) need(right);
      if (to_preload || (needs_.size() > listed && !needs_.back().is_there)) {
        need(layout.slice(Kind::vertex, q));
        need(layout.slice(Kind::vertex, r));
        need(layout.slice(Kind::pair, q, r));
      }
    }
    if (q >= r) need(layout.slice(Kind::pair, q, r));
  }
}

void Schedule::need(Slice slice) {
  const auto is_listed = [&](const Need& need) { return need.slice == slice; };
  if (std::any_of(needs_.begin(), needs_.end(), is_listed)) return;
  if (plan_->resident(slice, rank_)) return;
  const SlotCache& cache = caches_[slice.kind];
  const std::optional<Index> slot = cache.find(slice.number);
  const bool is_there = slot && (plan_->machine.cache || cache.last_used(*slot) == step_);
  needs_.push_back({slice, is_there, slot.value_or(0)});
}

bool Schedule::has_room(bool is_first_task) const {
  if (is_first_task) return true;  // The plan has seen to that.
  PerKind<Index> slots = slots_in_step_;
  for (const Need& need : needs_) {
    const Kind kind = need.slice.kind;
    if (need.is_there && caches_[kind].last_used(need.slot) == step_) continue;
    const Shelf& shelf = plan_->shelves[kind];
    // Where slices come and go, half the slots are left for the next step's to arrive in.
    const bool evicts = !plan_->machine.cache || shelf.slots < shelf.slots_for_all;
    const bool prefetches = evicts && plan_->machine.overlap && !shelf.is_made;
    if (++slots[kind] > (prefetches ? shelf.slots / 2 : shelf.slots)) return false;
  }
  return true;
}

void Schedule::acquire(Step& step) {
  // What is there comes first, so that it is not evicted for what is missing.
  for (const Need& need : needs_) {
    SlotCache& cache = caches_[need.slice.kind];
    if (!need.is_there || cache.last_used(need.slot) == step_) continue;
    cache.use(need.slot, step_);
    ++slots_in_step_[need.slice.kind];
  }
  for (Need& need : needs_) {
    if (need.is_there) continue;
    const SlotCache::Claim claim = caches_[need.slice.kind].claim(need.slice.number, step_);
    need.slot = claim.slot;
    ++slots_in_step_[need.slice.kind];
    if (plan_->shelves[need.slice.kind].is_made) continue;
    const bool is_free = claim.last_used < step_ - 1;
    (plan_->machine.overlap && is_free ? step.early : step.late)
        .push_back({need.slice, place(need.slice)});
  }
  const Layout& layout = plan_->layout;
  for (const Need& need : needs_) {
    if (need.is_there || !plan_->shelves[need.slice.kind].is_made) continue;
    const Index b = need.slice.number / layout.virtuals.count();
    const Index c = need.slice.number % layout.virtuals.count();
    step.makes.push_back({b, c, place(layout.slice(Kind::vertex, b)),
                          place(layout.slice(Kind::vertex, c)),
                          place(layout.slice(Kind::pair, b, c)), place(need.slice)});
  }
}

Index Schedule::place(Slice slice) const {
  const Shelf& shelf = plan_->shelves[slice.kind];
  for (const Need& need : needs_) {
    if (need.slice == slice) return shelf.slots_offset + need.slot * shelf.slice_bytes();
  }
  return plan_->home(slice, 0).offset;
}

PlacedTask Schedule::placed(const Task& task) const {
  const Layout& layout = plan_->layout;
  PlacedTask result{task};
  for (int channel = 0; channel < layout.problem.channels(); ++channel) {
    for (int order = 0; order < 6; ++order) {
      const auto [p, q, r] = tiles_of(task, order);
      result.left[channel][order] = place(layout.slice(left_kinds[channel], p));
      result.right[channel][order] = place(layout.slice(right_kinds[channel], q, r));
    }
  }
  result.pair = {place(layout.slice(Kind::pair, task.b, task.c)),
                 place(layout.slice(Kind::pair, task.a, task.c)),
                 place(layout.slice(Kind::pair, task.a, task.b))};
  return result;
}

}  // namespace tercet
