#include "plan/distribution.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <utility>

namespace tercet {
namespace {

/// Slices are cut into blocks until each rank owns this many, which evens memory to an eighth.
constexpr Index least_blocks_per_rank = 8;
/// In elements, so that an element has the same owner and place in every precision.
constexpr Index block_multiple = pool_alignment / 2;

}  // namespace

Distribution::Distribution(const Layout& layout, Family family, int ranks)
    : ranks_(ranks), is_triangular_(is_triangular(layout.method(), family)) {
  if (!has_family(layout.method(), family)) return;
  const std::vector<TileShape> just_one{{0, 1}};
  for (const TileShape& b : layout.shapes) {
    for (const TileShape& c : is_of_tile_pair(family) ? layout.shapes : just_one) {
      const Index bytes = layout.slice_bytes(family, b.first, c.first);
      const Index count =
          is_triangular_ && b.first == c.first ? b.count * (b.count + 1) / 2 : b.count * c.count;
      if (bytes > 0) dealt_.push_back(narrow(std::ssize(batches_)));
      batches_.push_back({bytes > 0 ? count : 0, {1, bytes}});
      slices_ += batches_.back().slices;
    }
  }
  const bool is_dealt = !is_made(layout.method(), family);
  for (Batch& batch : batches_) {
    const Index bytes = std::exchange(batch.cut, {}).block_bytes;
    if (bytes == 0) continue;
    const Index blocks =
        ranks > 1 && is_dealt ? ceil_div(least_blocks_per_rank * ranks, slices_) : 1;
    batch.cut.block_bytes =
        round_up(ceil_div(bytes, blocks), block_multiple * layout.element_bytes(family));
    batch.cut.blocks = ceil_div(bytes, batch.cut.block_bytes);
    has_whole_slices_ = has_whole_slices_ && batch.cut.blocks == 1;
    slot_bytes_ = std::max(slot_bytes_, batch.cut.blocks * batch.cut.block_bytes);
  }
  if (is_dealt) deal();
}

void Distribution::deal() {
  std::stable_sort(dealt_.begin(), dealt_.end(), [&](int x, int y) {
    return batches_[x].cut.block_bytes > batches_[y].cut.block_bytes;
  });
  Index blocks = 0;
  double last_offset = 0;
  for (const int number : dealt_) {
    Batch& batch = batches_[number];
    batch.cut.first_block = blocks;
    batch.first_round = ceil_div(blocks, ranks_);
    batch.offset = owned_bytes_;
    batch.earlier_offset = last_offset;
    blocks += batch.slices * batch.cut.blocks;
    const Index rounds = ceil_div(blocks, ranks_) - batch.first_round;
    owned_bytes_ += real(rounds) * real(batch.cut.block_bytes);
    if (rounds > 0) last_offset = owned_bytes_ - real(batch.cut.block_bytes);
  }
}

Distribution::Rounds Distribution::rounds_holding(double bytes) const {
  if (bytes <= 0) return {};
  const auto after = std::partition_point(dealt_.begin(), dealt_.end(),
                                          [&](int n) { return batches_[n].offset < bytes; });
  const Batch& batch = batches_[*(after - 1)];
  const double rounds = std::ceil((bytes - batch.offset) / real(batch.cut.block_bytes));
  return {batch.first_round + static_cast<Index>(rounds),
          batch.offset + rounds * real(batch.cut.block_bytes)};
}

std::pair<const Distribution::Batch*, Index> Distribution::find(const Layout& layout,
                                                                Slice slice) const {
  const auto [b, c] = layout.tiles_of(slice);
  const int b_shape = layout.tiles[b].shape;
  const Index row = b - layout.shapes[b_shape].first;
  if (!is_of_tile_pair(slice.family)) return {&batches_[b_shape], row};
  assert(b >= c || !is_triangular_);
  const int c_shape = layout.tiles[c].shape;
  const TileShape& columns = layout.shapes[c_shape];
  const Index before =
      is_triangular_ && b_shape == c_shape ? row * (row + 1) / 2 : row * columns.count;
  return {&batches_[b_shape * layout.shapes.size() + c_shape], before + c - columns.first};
}

Distribution::Cut Distribution::cut(const Layout& layout, Slice slice) const {
  const auto [batch, place] = find(layout, slice);
  return {batch->cut.blocks, batch->cut.block_bytes,
          batch->cut.first_block + place * batch->cut.blocks};
}

Distribution::Owner Distribution::owner(const Layout& layout, Slice slice, Index block) const {
  const auto [batch, place] = find(layout, slice);
  assert(block >= 0 && block < batch->cut.blocks);
  const Index number = batch->cut.first_block + place * batch->cut.blocks + block;
  const Index round = number / ranks_;
  // Each round starts one rank on, or a rank would own a whole column of tile pairs whenever the
  // ranks divide the tiles, and every rank would ask it at once.
  const auto rank = static_cast<int>((number + round) % ranks_);
  if (round < batch->first_round) return {rank, static_cast<Index>(batch->earlier_offset)};
  return {rank, static_cast<Index>(batch->offset) +
                    (round - batch->first_round) * batch->cut.block_bytes};
}

}  // namespace tercet
