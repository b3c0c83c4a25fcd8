#include "plan/task_set.hpp"

#include <algorithm>

namespace tercet {

TaskSet TaskSet::all_but(Index tiles, std::span<const FinishedTask> finished) {
  TaskSet set(tiles);
  std::vector<Index> gaps;
  gaps.reserve(finished.size() + 1);
  for (const FinishedTask& done : finished) gaps.push_back(set.order_.number_of(done.task));
  gaps.push_back(set.order_.count());
  std::sort(gaps.begin(), gaps.end());
  Index begin = 0;
  for (const Index gap : gaps) {
    set.append(begin, gap);
    begin = gap + 1;
  }
  return set;
}

TaskSet TaskSet::of(Index tiles, std::span<const Task> tasks) {
  TaskSet set(tiles);
  std::vector<Index> numbers;
  numbers.reserve(tasks.size());
  for (const Task& task : tasks) numbers.push_back(set.order_.number_of(task));
  std::sort(numbers.begin(), numbers.end());
  for (const Index number : numbers) set.append(number, number + 1);
  return set;
}

TaskSet TaskSet::even_sample(Index tiles, Index count) {
  TaskSet set(tiles);
  if (count >= set.order_.count()) return all(tiles);
  const double distance = static_cast<double>(set.order_.count()) / static_cast<double>(count);
  for (Index n = 0; n < count; ++n) {
    const auto number = static_cast<Index>((static_cast<double>(n) + 0.5) * distance);
    set.append(number, number + 1);
  }
  return set;
}

void TaskSet::append(Index begin, Index end) {
  if (begin >= end) return;
  if (stretches_.empty() || stretches_.back().number + stretches_.back().length != begin) {
    stretches_.push_back({size_, begin, 0});
  }
  stretches_.back().length += end - begin;
  size_ += end - begin;
}

Task TaskSet::at(Index position) const {
  const auto stretch =
      std::partition_point(stretches_.begin(), stretches_.end(),
                           [&](const Stretch& s) { return s.position + s.length <= position; });
  return order_.at(stretch->number + position - stretch->position);
}

std::array<Index, 4> TaskSet::group_bounds() const {
  std::array<Index, 4> bounds = order_.group_bounds();
  for (Index& bound : bounds) {
    const auto stretch =
        std::partition_point(stretches_.begin(), stretches_.end(),
                             [&](const Stretch& s) { return s.number + s.length <= bound; });
    bound = stretch == stretches_.end()
                ? size_
                : stretch->position + std::max<Index>(0, bound - stretch->number);
  }
  return bounds;
}

Share::Share(const TaskSet& set, int rank, int ranks, Index limit) : set_(&set) {
  const std::array<Index, 4> bounds = set.group_bounds();
  for (std::size_t group = 0; group < parts_.size(); ++group) {
    const Index each = (bounds[group + 1] - bounds[group]) / ranks;
    const Index extra = (bounds[group + 1] - bounds[group]) % ranks;
    // The extra tasks go to the ranks after those that took the last group's.
    const Index turn = (rank + ranks - bounds[group] % ranks) % ranks;
    parts_[group] = {bounds[group] + turn * each + std::min(turn, extra),
                     each + (turn < extra ? 1 : 0)};
    size_ += parts_[group].length;
  }
  size_ = std::min(size_, limit);
}

Task Share::at(Index n) const {
  const Part* part = parts_.data();
  for (; n >= part->length; ++part) n -= part->length;
  return set_->at(part->begin + n);
}

}  // namespace tercet
