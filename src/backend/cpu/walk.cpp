// Compiled with sums in any order, so that the loop over a line's terms vectorises.
#include "passes/walk.hpp"

#include "backend/cpu/cpu_device.hpp"
#include "base/vector_clones.hpp"

namespace tercet::cpu {
namespace {

struct Sink {
  using Low = float;
  double* bins;
  void add(Index bin, double value) const { bins[bin] += value; }
};

/// `pass` and `grid` are copies, which no store to a bin can change.
template <class Line, class Pass>
[[gnu::flatten]] TERCET_ALL_VECTOR_CLONES void walk_lines(const Pass pass, const passes::Grid grid,
                                                          Index first, Index end, Sink sink,
                                                          typename Pass::Result& result) {
  typename Pass::Result own = result;
  for (Index number = first; number < end; ++number) {
    const Line line(grid, static_cast<unsigned>(number));
    typename Pass::Result totals;
    for (Index n = 0; n < line.length; ++n) totals += pass.terms(line[n]);
    for (Index n = 0; n < line.length; ++n) pass.visit(line[n], sink);
    pass.end_line(totals, line, sink);
    own += totals;
  }
  result = own;
}

}  // namespace

void walk(const passes::Walk& walk) {
  const passes::Accumulators& into = walk.into;
  const Index lines = walk.grid.lines();
  const int threads = walk.grid.size() > worth_threads / 16 ? into.workers : 1;
  walk.dispatch([&]<class Line, class Pass>(const Pass& pass) {
    const auto walk_share = [&](int n) {
      walk_lines<Line>(pass, walk.grid, lines * n / threads, lines * (n + 1) / threads,
                       {into.bins + n * into.bin_stride},
                       elements_at<typename Pass::Result>(into.totals)[n]);
    };
    if (threads == 1) return walk_share(0);  // Even a team of one costs system calls.
#pragma omp parallel for num_threads(threads)
    for (int n = 0; n < threads; ++n) walk_share(n);
  });
}

}  // namespace tercet::cpu
