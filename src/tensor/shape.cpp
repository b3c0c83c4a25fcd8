#include "tensor/shape.hpp"

#include <algorithm>

#include "tercet/error.hpp"

namespace tercet::tensor {
namespace {

Block permuted(const Block& block, const std::array<int, 4>& order) {
  return {block[order[0]], block[order[1]], block[order[2]], block[order[3]]};
}

/// Each prime factor of `ranks`, the largest first, goes where a rank has the most tiles left.
Block grid_of(const Shape& shape, int ranks) {
  std::vector<int> primes;
  for (int prime = 2; ranks > 1; ++prime) {
    for (; ranks % prime == 0; ranks /= prime) primes.insert(primes.begin(), prime);
  }
  Block grid{1, 1, 1, 1};
  const auto tiles_each = [&](std::size_t axis) {
    return real(std::ssize(shape.axes[axis]->tiles)) / grid[axis];
  };
  for (const int prime : primes) {
    std::size_t best = 0;
    for (std::size_t axis = 1; axis < shape.axes.size(); ++axis) {
      if (tiles_each(axis) > tiles_each(best)) best = axis;
    }
    grid[best] *= prime;
  }
  return grid;
}

}  // namespace

Axis::Axis(std::span<const Space> spaces, Index largest_tile) {
  for (const Space& space : spaces) {
    const Index count = ceil_div(space.size, largest_tile);
    for (Index n = 0; n < count; ++n) {
      const Index extent = space.size / count + (n < space.size % count ? 1 : 0);
      tiles.push_back({space.label, space.set, length, extent});
      length += extent;
      widest = std::max(widest, extent);
    }
  }
  if (std::ssize(tiles) > most_tiles) throw InputError("an index has over 1,024 tiles");
}

Shape::Shape(std::vector<std::shared_ptr<const Axis>> indices, bool is_complex, Rule rule,
             std::span<const Symmetry> generators)
    : axes(std::move(indices)), planes(is_complex ? 2 : 1), rule_(std::move(rule)) {
  for (std::size_t n = 0; n < symmetries_.size(); ++n) {
    for (const Symmetry& generator : generators) {
      const Symmetry next{permuted(symmetries_[n].order, generator.order),
                          symmetries_[n].sign * generator.sign};
      if (std::ranges::count(symmetries_, next.order, &Symmetry::order) == 0)
        symmetries_.push_back(next);
    }
  }
}

bool Shape::allows(const Block& block) const {
  std::array<Axis::Tile, 4> tiles{};
  for (std::size_t n = 0; n < axes.size(); ++n) tiles[n] = axes[n]->tiles[block[n]];
  return !rule_ || rule_({tiles.data(), axes.size()});
}

std::array<Index, 4> Shape::extents(const Block& block) const {
  std::array<Index, 4> result{1, 1, 1, 1};
  for (std::size_t n = 0; n < axes.size(); ++n) result[n] = axes[n]->tiles[block[n]].extent;
  return result;
}

Index Shape::elements(const Block& block) const {
  const auto [p, q, r, s] = extents(block);
  return p * q * r * s;
}

Index Shape::largest_block_bytes() const {
  Index bytes = planes * Index{sizeof(double)};
  for (const auto& axis : axes) bytes *= axis->widest;
  return bytes;
}

std::pair<Block, Symmetry> Shape::image(const Block& block) const {
  const Symmetry& best = *std::ranges::min_element(
      symmetries_, {}, [&](const Symmetry& symmetry) { return permuted(block, symmetry.order); });
  return {permuted(block, best.order), best};
}

int Shape::weight(const Block& block) const {
  const auto keeps = [&](const Symmetry& symmetry) {
    return permuted(block, symmetry.order) == block;
  };
  return narrow(std::ssize(symmetries_) / std::ranges::count_if(symmetries_, keeps));
}

std::vector<Block> Shape::allowed_blocks() const {
  Block counts{1, 1, 1, 1};
  for (std::size_t n = 0; n < axes.size(); ++n) counts[n] = narrow(std::ssize(axes[n]->tiles));
  std::vector<Block> blocks;
  for (Index n = 0; n < Index{counts[0]} * counts[1] * counts[2] * counts[3]; ++n) {
    Block block{};
    Index rest = n;
    for (std::size_t axis = block.size(); axis-- > 0; rest /= counts[axis]) {
      block[axis] = static_cast<int>(rest % counts[axis]);
    }
    if (allows(block)) blocks.push_back(block);
  }
  return blocks;
}

std::vector<Block> Shape::stored_blocks() const {
  std::vector<Block> blocks = allowed_blocks();
  std::erase_if(blocks, [&](const Block& block) { return image(block).first != block; });
  return blocks;
}

Owners::Owners(const Shape& shape, int ranks) {
  const Block grid = grid_of(shape, ranks);
  int heaviest = 1;
  for (const Block& block : shape.stored_blocks()) {
    int rank = 0;
    for (std::size_t n = 0; n < grid.size(); ++n) rank = rank * grid[n] + block[n] % grid[n];
    entries.push_back({block, rank, shape.weight(block), 0, 0});
    heaviest = std::max(heaviest, entries.back().weight);
  }
  std::vector<Index> ends(ranks);
  for (int weight = 1; weight <= heaviest; ++weight) {
    for (Entry& entry : entries) {
      if (entry.weight != weight) continue;
      entry.offset = ends[entry.rank];
      ends[entry.rank] += shape.doubles(entry.block);
    }
  }
  share_bytes = std::ranges::max(ends) * Index{sizeof(double)};
}

void Owners::bundle(const Shape& shape, Index parcel_bytes) {
  std::vector<Entry*> in_shares;
  for (Entry& entry : entries) in_shares.push_back(&entry);
  std::ranges::sort(in_shares, {}, [](const Entry* x) { return std::pair(x->rank, x->offset); });
  for (Entry* entry : in_shares) {
    const Index bytes = shape.doubles(entry->block) * Index{sizeof(double)};
    if (entry->offset == 0 || parcels.back().bytes + bytes > parcel_bytes)
      parcels.push_back({entry->offset, 0});
    parcels.back().bytes += bytes;
    entry->parcel = narrow(std::ssize(parcels) - 1);
  }
}

const Owners::Entry* Owners::find(const Block& block) const {
  const auto found = std::ranges::lower_bound(entries, block, {}, &Entry::block);
  return found != entries.end() && found->block == block ? &*found : nullptr;
}

}  // namespace tercet::tensor
