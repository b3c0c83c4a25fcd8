#include "plan/task_order.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tercet {
namespace {

constexpr Index pairs(Index n) { return n * (n - 1) / 2; }
constexpr Index triples(Index n) { return n * (n - 1) * (n - 2) / 6; }

Task make_task(Index a, Index b, Index c) {
  return {static_cast<std::int32_t>(a), static_cast<std::int32_t>(b), static_cast<std::int32_t>(c)};
}

/// A cube of tiles whose side is a power of two and divides its corner.
struct Cube {
  Index a;
  Index b;
  Index c;
  Index side;

  static Cube around(Index tiles) {
    return {0, 0, 0, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(tiles)))};
  }
  [[nodiscard]] Cube octant(Index n) const {
    const Index half = side / 2;
    return {a + n / 4 * half, b + n / 2 % 2 * half, c + n % 2 * half, half};
  }
  [[nodiscard]] bool holds(const Task& task) const {
    return (task.a & -side) == a && (task.b & -side) == b && (task.c & -side) == c;
  }
  /// How many of its points have `tiles` > a > b > c.
  [[nodiscard]] Index tasks(Index tiles) const {
    if (a >= tiles || a < b || b < c) return 0;
    const Index length = std::min(side, tiles - a);
    if (a == b) return b == c ? triples(length) : pairs(length) * side;
    return length * (b == c ? pairs(side) : side * side);
  }
};

/// Descends to the one point for which `is_in(octant, tasks up to its end)` first holds at every
/// level. Returns it and its number along the curve.
template <class Predicate>
std::pair<Task, Index> descend(Index tiles, Predicate is_in) {
  Cube cube = Cube::around(tiles);
  Index before = 0;
  while (cube.side > 1) {
    for (Index n = 0; n < 8; ++n) {
      const Cube octant = cube.octant(n);
      const Index end = before + octant.tasks(tiles);
      if (n == 7 || is_in(octant, end)) {
        cube = octant;
        break;
      }
      before = end;
    }
  }
  return {make_task(cube.a, cube.b, cube.c), before};
}

}  // namespace

std::array<Index, 4> TaskOrder::group_bounds() const {
  return {0, triples(tiles_ - 1), triples(tiles_), triples(tiles_) + tiles_ * tiles_};
}

Task TaskOrder::at(Index number) const {
  const auto bounds = group_bounds();
  if (number < bounds[1]) {
    return descend(tiles_ - 1, [&](const Cube&, Index end) { return number < end; }).first;
  }
  if (number < bounds[2]) {
    const Index n = number - bounds[1];
    const auto b = static_cast<Index>((1 + std::sqrt(static_cast<double>(1 + 8 * n))) / 2);
    return make_task(tiles_ - 1, b, n - pairs(b));
  }
  const Index twice = (number - bounds[2]) / tiles_;
  const Index once = (number - bounds[2]) % tiles_;
  return make_task(std::max(twice, once), twice, std::min(twice, once));
}

Index TaskOrder::number_of(const Task& task) const {
  const auto bounds = group_bounds();
  if (task.a == task.b) return bounds[2] + task.b * tiles_ + task.c;
  if (task.b == task.c) return bounds[2] + task.b * tiles_ + task.a;
  if (task.a == tiles_ - 1) return bounds[1] + pairs(task.b) + task.c;
  return descend(tiles_ - 1, [&](const Cube& cube, Index) { return cube.holds(task); }).second;
}

}  // namespace tercet
