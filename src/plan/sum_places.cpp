#include "plan/sum_places.hpp"

#include <utility>

#include "plan/distribution.hpp"

namespace tercet {

SumPlaces::SumPlaces(const Layout& layout) {
  const auto take = [&](Index size) {
    return std::exchange(bytes, bytes + round_up(size, pool_alignment));
  };
  take(layout.table_bytes());
  for (Index b = 0; b < layout.tile_count(); ++b) {
    left_.push_back(take(layout.slice_bytes(Family::left, b, 0)));
    vertex_.push_back(take(layout.slice_bytes(Family::vertex, b, 0)));
    for (Index c = 0; c <= b; ++c) pair_.push_back(take(layout.slice_bytes(Family::pair, b, c)));
  }
}

}  // namespace tercet
