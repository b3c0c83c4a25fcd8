#include "checks/pair_symmetry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/hash.hpp"
#include "base/vector_clones.hpp"

// Partners such as x[a,b,i,j] and x[b,a,j,i] may pass by on different ranks. So each value is added
// to one of some sums with a random sign, both drawn from a hash that partners share (a count
// sketch). With the sign turned for one partner, the squares of the sums add up to about the
// squared norm of the differences; with it kept, to that of the partners' sums.

namespace tercet::checks {
namespace {

constexpr std::size_t sketch_size = 128;

// The layout of the sums.
constexpr std::size_t squared_norm = 0;
constexpr std::size_t squared_diagonal = 1;  // Over a = b or i = j.
constexpr std::size_t asymmetry_sketch = 2;
constexpr std::size_t even_sketch = asymmetry_sketch + sketch_size;

/// Some values on their way into a sketch.
struct Draws {
  static constexpr Index capacity = 64;

  std::array<std::uint64_t, capacity> sum;
  std::array<double, capacity> value;

  /// One byte of a hash picks the sum, by its upper bits, and the sign, by its lowest.
  void set(Index n, std::uint64_t hash, double x) {
    sum[n] = (hash >> 1U) % sketch_size;
    value[n] = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) ^ (hash << 63U));
  }
  void add_to(double* sketch, Index count) const {
    for (Index n = 0; n < count; ++n) sketch[sum[n]] += value[n];
  }
};

double sketch_squares(const double* sketch) {
  return std::inner_product(sketch, sketch + sketch_size, sketch, 0.0);
}

constexpr std::uint64_t unordered_pair(Index x, Index y) {
  static_assert(std::max(max_occupied, max_virtual) < (1 << 16));
  return static_cast<std::uint64_t>(std::min(x, y) * (1 << 16) + std::max(x, y));
}

/// The hashes are found apart from the sums, so that their loop vectorises.
template <std::size_t axis>
TERCET_ALL_VECTOR_CLONES void add_line(double* sums, const double* values, Index planes,
                                       const Axes at, std::span<const Index> indices) {
  Draws even;
  Draws asymmetry;
  const Index count = std::ssize(indices);
  double norm = 0;
  double diagonal = 0;
  for (Index plane = 0; plane < planes; ++plane) {
    for (Index first = 0; first < count; first += Draws::capacity) {
      const Index here = std::min(Draws::capacity, count - first);
#pragma omp simd reduction(+ : norm, diagonal)
      for (Index n = 0; n < here; ++n) {
        const Index a = axis == 0 ? indices[first + n] : at[0];
        const Index j = axis == 3 ? indices[first + n] : at[3];
        const Index b = at[1];
        const Index i = at[2];
        const std::uint64_t hash =
            mix((unordered_pair(a, b) << 32U) | unordered_pair(i, j)) >> (24 * plane);
        const double value = values[(first + n) * planes + plane];
        norm += value * value;
        diagonal += (a - b) * (i - j) == 0 ? value * value : 0;
        even.set(n, hash, value);
        // Two pairs of partners share this hash, and take different bytes of it.
        const Index side = a != b ? a - b : i - j;
        asymmetry.set(n, (a - b) * (i - j) < 0 ? hash >> 16U : hash >> 8U,
                      value * real(std::clamp<Index>(-side, -1, 1)));
      }
      even.add_to(sums + even_sketch, here);
      asymmetry.add_to(sums + asymmetry_sketch, here);
    }
  }
  sums[squared_norm] += norm;
  sums[squared_diagonal] += diagonal;
}

}  // namespace

PairSymmetry::PairSymmetry() : sums_(even_sketch + sketch_size) {}

void PairSymmetry::add(const Slab& slab) {
  const Axes strides = dense_strides(lengths_of(slab.indices), slab.info->row_major);
  const Index planes = planes_of(*slab.info);
  sums_.add(slab, [&](double* sums, auto axis, const Axes& start) {
    add_line<axis>(sums, slab.values.data() + offset_of(start, strides) * planes, planes,
                   indices_at(slab.indices, start), slab.indices[axis]);
  });
}

double PairSymmetry::asymmetry() const {
  return std::sqrt(sketch_squares(&sums_[asymmetry_sketch]) / sums_[squared_norm]);
}

// The diagonal is exact, so that a few equal amplitudes cannot cancel in the sketch by chance.
double PairSymmetry::even_share() const {
  return std::sqrt((sums_[squared_diagonal] + sketch_squares(&sums_[even_sketch])) /
                   sums_[squared_norm]);
}

}  // namespace tercet::checks
