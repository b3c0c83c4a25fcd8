#include "slices/wanted.hpp"

#include "plan/triples.hpp"

namespace tercet {

Wanted::Wanted(const TaskSet& tasks, const Layout& layout) {
  const Index pairs = layout.slice_count(Kind::pair);
  if (tasks.size() > pairs) return;  // So many leave next to nothing out.
  tiles_.resize(layout.virtuals.count());
  pairs_.resize(pairs);
  for (Index n = 0; n < tasks.size(); ++n) {
    const Task task = tasks.at(n);
    for (int order = 0; order < 6; ++order) {
      const auto [p, q, r] = arranged({task.a, task.b, task.c}, order);
      tiles_[p] = true;
      pairs_[layout.slice(Kind::pair, q, r).number] = true;
    }
  }
}

}  // namespace tercet
