#pragma once

#include <span>

#include "passes/packet.hpp"
#include "passes/pass.hpp"
#include "plan/offsets.hpp"
#include "plan/plan.hpp"

namespace tercet::passes {

/// Copies a slab into a larger one.
struct Unpack : Pass<> {
  PerAxis<Index> offsets;
  double* into;

  constexpr void visit(const auto& x, auto /*sink*/) const {
    double* to = into;
    for (std::size_t axis = 0; axis < 4; ++axis) to += offsets[axis][x.place[axis]];
    for (int plane = 0; plane < x.planes; ++plane) to[plane] = x.value[plane];
  }
};

/// One value of a slice's index.
struct Entry {
  Orbital orbital;  ///< Of G, κ or a state, `in_space` is its number in the slice.
  Label label;      ///< With the sign that makes the four of an allowed element add up to 0.
  Index place;      ///< Its share of the element's offset in the slab's values.
};

/// Where a slice goes. It has no block if it is not kept or not wanted.
struct Target {
  Index blocks = 0;
  Index block_bytes = 0;
  Index first_home = 0;  ///< In the list of all blocks' homes.
};

/// Stores the elements that one use of a slab gives to this rank.
struct Placement : Pass<> {
  Places places;
  Use use;
  double scale;
  int element_bytes;
  /// By the slice's index, for consecutive places along an axis of the slab, with a stride of 1.
  std::array<std::span<const Entry>, 4> entries;
  const Target* targets;
  const Home* homes;
  int rank;
  std::byte* pool;
  std::byte* host_tier;

  template <class Sink>
  constexpr void visit(const auto& x, Sink /*sink*/) const {
    std::array<const Orbital*, 4> at{};
    Label sum = 0;
    for (std::size_t index = 0; index < 4; ++index) {
      const Index n = x.place[use.axis[index]] - entries[index][0].place;
      if (n < 0 || n >= std::ssize(entries[index])) return;
      at[index] = &entries[index][n].orbital;
      sum = places.add(sum, entries[index][n].label);
    }
    if (sum != 0 || (is_left(use.family) && !places.left_keeps(*at[1], *at[2]))) return;
    const Target target = targets[places.slice_number(use.family, at[0]->tile, at[1]->tile)];
    for (int plane = 0; plane < use.planes(x.planes) && target.blocks > 0; ++plane) {
      const Index byte = places.of(use, *at[0], *at[1], *at[2], *at[3], plane) * element_bytes;
      const Index block = target.blocks > 1 ? byte / target.block_bytes : 0;
      const Home home = homes[target.first_home + block];
      if (home.rank != rank) continue;
      store_value<typename Sink::Low>(
          (home.on_host ? host_tier : pool) + home.offset + byte - block * target.block_bytes,
          element_bytes, scale * use.factor_of(plane) * (plane == 0 ? x.value[0] : x.value.back()),
          use.adds);
    }
  }
};

}  // namespace tercet::passes
