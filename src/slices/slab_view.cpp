#include "slices/slab_view.hpp"

#include <algorithm>
#include <numeric>

#include "input/box_walk.hpp"

namespace tercet {
namespace {

using Entry = SlabView::Entry;

/// What one of a family's indices is.
struct IndexKind {
  Range range;
  bool is_tiled;
  int sign;  ///< Of its label in the conservation law.
};

IndexKind kind_of(const Use& use, int index) {
  constexpr IndexKind tiled_virtual{Range::virtuals, true, 1};
  constexpr IndexKind tiled_occupied{Range::occupied, true, -1};
  constexpr IndexKind auxiliary{Range::auxiliary, false, 0};
  if (use.family == Family::vertex) {
    return std::array{IndexKind{Range::virtuals, true, 0}, IndexKind{use.inner, false, 0},
                      auxiliary, auxiliary}[index];
  }
  if (is_left(use.family)) {
    return std::array{tiled_virtual, tiled_occupied, tiled_occupied,
                      IndexKind{use.inner, false, 1}}[index];
  }
  return std::array{tiled_virtual, tiled_virtual, tiled_occupied,
                    IndexKind{use.inner, false, -1}}[index];
}

}  // namespace

std::vector<Entry> entries_of(const Slab& slab, const Use& use, int index, Index stride,
                              const Offsets& offsets) {
  const auto axis = static_cast<std::size_t>(use.axis[index]);
  const IndexKind kind = kind_of(use, index);
  const Method& method = offsets.layout().method();
  const int set = set_of(slab.tensor, axis);
  const bool is_virtual = kind.range == Range::virtuals;
  const Spaces& spaces = is_virtual ? method.virtuals : method.occupied;
  const bool is_of_states = is_virtual && range_of(slab.tensor, axis) == Range::states;
  const Index first = is_of_states ? method.occupied.size_of_set(set) : 0;

  std::vector<Entry> entries;
  entries.reserve(slab.indices[axis].size());
  for (Index n = 0; n < std::ssize(slab.indices[axis]); ++n) {
    const Index number = slab.indices[axis][n] - first;
    if (kind.range == Range::auxiliary) {
      entries.push_back({{0, number, 0, 0}, 0, n * stride});
      continue;
    }
    if (number < 0 || number >= spaces.size_of_set(set)) continue;
    const Member member = spaces.member(spaces.first_of_set(set) + number);
    Orbital orbital{member.space, member.local, 0, 0};
    if (kind.is_tiled) {
      orbital = is_virtual ? offsets.virtual_orbital(member) : offsets.occupied_orbital(member);
    } else if (use.family == Family::vertex) {
      orbital.in_space += offsets.first_state(kind.range, member.space);
    } else if (use.family != Family::pair && !is_virtual) {  // The l of κ follow its e.
      orbital.in_space += method.virtuals.size_of(spaces[member.space].label);
    }
    const Label label = kind.sign == 0 ? 0 : spaces[member.space].label;
    entries.push_back({orbital, kind.sign < 0 ? method.law.subtract(0, label) : label, n * stride});
  }
  return entries;
}

SlabView::SlabView(const Slab& slab, const Use& use, const Offsets& offsets)
    : values(slab.values.data()), planes(slab.info->is_complex ? 2 : 1) {
  const bool row_major = slab.info->row_major && !slab.info->packed_length;
  const Axes strides = dense_strides(lengths_of(slab.indices), row_major);
  std::array<int, 4> by_speed{0, 1, 2, 3};
  for (const int index : by_speed) {
    entries[index] = entries_of(slab, use, index, strides[use.axis[index]] * planes, offsets);
  }
  // An axis of one value would make lines of one element.
  std::sort(by_speed.begin(), by_speed.end(), [&](int x, int y) {
    return std::pair(entries[x].size() == 1, strides[use.axis[x]]) <
           std::pair(entries[y].size() == 1, strides[use.axis[y]]);
  });
  running = by_speed[0];
  std::copy(by_speed.begin() + 1, by_speed.end(), others.begin());

  std::vector<Entry>& line = entries[running];
  std::stable_sort(line.begin(), line.end(), [](const Entry& x, const Entry& y) {
    return std::pair(x.label, x.orbital.space) < std::pair(y.label, y.orbital.space);
  });
  // Slivers of L hold whole granules and those of R whole patches, so only a virtual's stride
  // breaks within a tile.
  const IndexKind kind = kind_of(use, running);
  const Index granule = offsets.layout().packing.granule;
  const auto follows = [&](const Orbital& x, const Orbital& before) {
    const bool starts_granule =
        kind.is_tiled && kind.range == Range::virtuals && x.local % granule == 0;
    return x.space == before.space && x.tile == before.tile && x.in_space == before.in_space + 1 &&
           !starts_granule;
  };
  label_bounds.resize(offsets.layout().method().law.labels() + 1);
  for (Index n = 0; n < std::ssize(line); ++n) {
    if (n == 0 || !follows(line[n].orbital, line[n - 1].orbital)) {
      segments.push_back({n, 0});
      ++label_bounds[line[n].label + 1];
    }
    ++segments.back().count;
  }
  std::partial_sum(label_bounds.begin(), label_bounds.end(), label_bounds.begin());
}

}  // namespace tercet
