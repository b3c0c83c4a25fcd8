#include "slices/wanted.hpp"

#include <algorithm>

#include "plan/triples.hpp"

namespace tercet {

Wanted::Wanted(const TaskSet& tasks, const Layout& layout) {
  const Index pairs = layout.slice_count(Kind::pair);
  if (tasks.size() > pairs) return;  // So many leave next to nothing out.
  tiles_.resize(layout.virtuals.count());
  gaps_.resize(pairs, 1);
  for (Index n = 0; n < tasks.size(); ++n) {
    const Task task = tasks.at(n);
    for (int order = 0; order < 6; ++order) {
      const auto [p, q, r] = arranged({task.a, task.b, task.c}, order);
      tiles_[p] = true;
      gaps_[layout.slice(Kind::pair, q, r).number] = 0;
    }
  }
  const Index tiles = layout.virtuals.count();
  for (Index pair = pairs - tiles - 1; pair >= 0; --pair) {
    if (gaps_[pair] > 0) gaps_[pair] = std::min(gaps_[pair + tiles] + 1, 255);
  }
}

}  // namespace tercet
