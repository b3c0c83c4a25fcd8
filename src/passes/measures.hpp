#pragma once

#include <bit>
#include <cstdint>

#include "base/group.hpp"
#include "base/hash.hpp"
#include "passes/pass.hpp"

// The passes that measure one tensor. src/checks sets them up, and says what their results mean.
namespace tercet::passes {

/// The sum of the elements' hashes, which checkpoints hold, and the bits of the largest magnitude.
/// Magnitudes sort as their bits do, with infinity and then NaN on top.
struct Digest : Pass<std::uint64_t> {
  static constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52U;
  static constexpr std::uint64_t spread = 0xd1342543de82ef95U;  // Odd: no two places share a key.

  PerAxis<std::uint64_t> keys;  ///< They add up to that of the real part.
  Axes strides;                 ///< Of the whole tensor, column-major.

  [[nodiscard]] constexpr Result terms(const auto& x) const {
    std::uint64_t key = 0;
    for (std::size_t axis = 0; axis < 4; ++axis) key += keys[axis][x.place[axis]];
    Result result;
    for (int plane = 0; plane < x.planes; ++plane, key += spread) {
      const auto bits = std::bit_cast<std::uint64_t>(x.value[plane]);
      const std::uint64_t magnitude = bits << 1U >> 1U;
      result += {{mix(bits ^ key) & (0 - static_cast<std::uint64_t>(magnitude != 0))}, magnitude};
    }
    return result;
  }

  /// If one is not finite, the maximum becomes the complement of twice its offset, plus 1 for NaN.
  constexpr void end_line(Result& totals, const auto& line, auto /*sink*/) const {
    if (totals.most < infinity) return;
    Index n = 0;
    while (terms(line[n]).most < infinity) ++n;
    const Index is_nan = terms(line[n]).most > infinity ? 1 : 0;
    totals.most = ~static_cast<std::uint64_t>(2 * offset_of(line[n].at, strides) + is_nan);
  }
};

/// The squares, the forbidden squares, and the projections on three vectors along the first three
/// axes, in all six orders. A bin has the squares of one value of the slowest index, and the
/// maximum is one more than the last such value, or packed block, that is not all zeros.
struct Survey : Pass<double, 8> {
  static constexpr std::size_t first_projection = 2;
  static constexpr std::size_t orders = 6;
  using Order = std::array<std::size_t, 3>;
  /// In lexical order. From a table, g++ would copy all of that for every element.
  static constexpr Order order(std::size_t n) {
    const std::size_t first = n / 2;
    const std::size_t second = n % 2 + (n % 2 >= first ? 1 : 0);
    return {first, second, 3 - first - second};
  }

  std::array<PerAxis<double>, 3> vectors;  ///< The fourth axis takes the first.
  std::array<double, 2> of_plane;
  PerAxis<Index> labels;
  const Label* differences;
  Index label_count;
  Index block;  ///< Of a packed tensor, or −1.
  std::size_t last_axis;

  [[nodiscard]] constexpr Result terms(const auto& x) const {
    Result result;
    double value = 0;
    for (int plane = 0; plane < x.planes; ++plane) {
      result.sums[0] += x.value[plane] * x.value[plane];
      value += x.value[plane] * of_plane[plane] * vectors[0][3][x.place[3]];
    }
    const auto label = [&](std::size_t turn) {
      return labels[x.axis ^ turn][x.place[x.axis ^ turn]];
    };
    const Index allowed =
        differences[label(2) * label_count + differences[label(1) * label_count + label(3)]];
    result.sums[1] = label(0) == allowed ? 0 : result.sums[0];
    for (std::size_t n = 0; n < orders; ++n) {
      const auto along = [&](std::size_t axis) {
        return vectors[order(n)[axis]][axis][x.place[axis]];
      };
      result.sums[first_projection + n] = value * (along(0) * along(1) * along(2));
    }
    return result;
  }

  constexpr void end_line(Result& totals, const auto& line, auto sink) const {
    if (totals.sums[0] == 0) return;
    const Index slowest = line.first.at[line.first.axis != 0 ? 0 : last_axis];
    if (block < 0) sink.add(slowest, totals.sums[0]);
    totals.most = real((block < 0 ? slowest : block) + 1);
  }
};

/// The squares of x[a,b,i,j], those with a = b or i = j, and in the bins two count sketches.
///
/// Partners such as x[a,b,i,j] and x[b,a,j,i] may pass by on different ranks. So each value is
/// added to one of some bins with a random sign, both drawn from a hash that partners share. With
/// the sign turned for one partner, the squares of the bins add up to about the squared norm of the
/// differences; with it kept, to that of the partners' sums.
struct Sketch : Pass<double, 2> {
  static constexpr Index size = 128;  ///< Of the differences' sketch, and of the sums' after it.

  static constexpr Result terms(const auto& x) {
    double square = 0;
    for (const double value : x.value) square += value * value;
    return {{square, x.at[0] == x.at[1] || x.at[2] == x.at[3] ? square : 0}};
  }

  static constexpr void visit(const auto& x, auto sink) {
    static_assert(std::max(max_occupied, max_virtual) < (1 << 16));
    const auto pair = [](Index p, Index q) {
      return static_cast<std::uint64_t>(std::min(p, q) * (1 << 16) + std::max(p, q));
    };
    // One byte of a hash picks the bin, by its upper bits, and the sign, by its lowest.
    const auto draw = [&](Index first, std::uint64_t hash, double value) {
      sink.add(first + static_cast<Index>((hash >> 1U) % size),
               std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) ^ (hash << 63U)));
    };
    const auto [a, b, i, j] = x.at;
    std::uint64_t hash = mix((pair(a, b) << 32U) | pair(i, j));
    for (int plane = 0; plane < x.planes; ++plane, hash >>= 24U) {
      draw(size, hash, x.value[plane]);
      // Two pairs of partners share this hash, and take different bytes of it.
      const Index side = a != b ? a - b : i - j;
      if (side == 0) continue;
      draw(0, (a - b) * (i - j) < 0 ? hash >> 16U : hash >> 8U,
           side < 0 ? x.value[plane] : -x.value[plane]);
    }
  }
};

/// Σ_p ⟨pq|ps⟩, in the bins [s][q][plane].
struct Potential : Pass<> {
  Index rows;

  constexpr void visit(const auto& x, auto sink) const {
    for (int plane = 0; plane < x.planes && x.at[0] == x.at[2]; ++plane) {
      sink.add((x.at[3] * rows + x.at[1]) * 2 + plane, x.value[plane]);
    }
  }
};

/// Contracts Γ[G,a,c] and Γ[G,b,i] with random vectors, into the bins
/// [kind][G][plane][probe][half].
struct Probe : Pass<> {
  static constexpr int count = 8;
  static constexpr Index width = Index{2} * count;  ///< [probe][half], as the tables end too.

  std::array<const double*, 4> weights;  ///< Of a, c, b and i, by state.
  const double* halves;                  ///< By label: 1 in the half that it goes to.
  PerAxis<Label> labels;
  const Label* differences;
  Index label_count;
  Index no;
  bool is_half_grid;
  Index planes;
  std::array<Index, 2> first_bins;  ///< Of the two kinds.

  constexpr void visit(const auto& x, auto sink) const {
    const auto [g, p, q, unused] = x.at;
    if (p < no) return;
    // ⟨ab|ci⟩ takes conj Γ[G,c,a] on a full grid, and else conj Γ[G,a,c].
    const bool is_turned = q >= no && is_half_grid;
    const Label of_p = labels[1][x.place[1]];
    const Label of_q = labels[2][x.place[2]];
    const double* half =
        halves +
        width * differences[is_turned ? of_q * label_count + of_p : of_p * label_count + of_q];
    const double* left = (q < no ? weights[2] : weights[0]) + p * width;
    const double* right = (q < no ? weights[3] : weights[1]) + q * width;
    std::array<double, width> weight{};
    for (Index n = 0; n < width; ++n) weight[n] = left[n] * right[n] * half[n];
    for (int plane = 0; plane < x.planes; ++plane) {
      const Index first = (q < no ? first_bins[1] : first_bins[0]) + (g * planes + plane) * width;
      for (Index n = 0; n < width; ++n) sink.add(first + n, weight[n] * x.value[plane]);
    }
  }
};

}  // namespace tercet::passes
