#include <algorithm>
#include <cstdlib>
#include <type_traits>

#include "backend/cuda/reorder.hpp"
#include "backend/cuda/runtime.hpp"

namespace tercet::cuda {
namespace {

constexpr int threads = 256;
constexpr int turns = 8;
constexpr int capacity = threads * turns;

/// A sorted box, cut along its first three indices into bricks that nearly fill a block of threads,
/// whatever its extents are.
struct Bricks {
  Bricks() = default;
  explicit Bricks(const Reorder& unsorted) : box(unsorted.sorted()), transposes(box.transposes()) {
    constexpr int line = 32;  // Elements that are read together, if there are so many.
    const auto cut = [&](int axis, Index most) {
      // So that an offset within a brick has 32 bits.
      const Index stride = std::max(std::abs(box.to_stride[axis]), std::abs(box.from_stride[axis]));
      most = std::min(most, 1 + GiB / 2 / (stride + 1));
      side[axis] = ceil_div(box.extent[axis], ceil_div(box.extent[axis], most));
      if (axis < 2) inverse[axis] = ceil_div(2 * GiB, side[axis]);
    };
    cut(0, transposes ? capacity / std::min(box.extent[1], line) - 1 : capacity);
    cut(1, capacity / pitch());
    cut(2, capacity / pitch() / side[1]);
  }

  /// Of the rows in shared memory, where an odd one spreads a column over the banks.
  [[nodiscard]] constexpr int pitch() const { return side[0] | (transposes ? 1 : 0); }
  [[nodiscard]] constexpr std::uint32_t along(int axis) const {
    return (box.extent[axis] - 1U) / side[axis] + 1;
  }
  [[nodiscard]] Index count() const {
    return Index{along(0)} * along(1) * along(2) * box.extent[3];
  }

  Reorder box;
  std::array<std::uint32_t, 2> inverse{};  ///< 2³¹ over a side, which divides by a product.
  std::array<std::uint16_t, 3> side{};
  bool transposes = false;
};

/// As many as the 4 KiB of a kernel's arguments hold, which spares a copy and its wait.
using Batch = std::array<Bricks, 4096 / sizeof(Bricks)>;

/// That of one block of threads.
struct Brick {
  __device__ Brick(const Bricks& all, std::uint32_t number) {
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int first = number % all.along(axis) * all.side[axis];
      number /= all.along(axis);
      to += first * all.box.to_stride[axis];
      from += first * all.box.from_stride[axis];
      extent[axis] = min(int{all.side[axis]}, all.box.extent[axis] - first);
    }
    to += number * all.box.to_stride[3];
    from += number * all.box.from_stride[3];
    exists = number < static_cast<std::uint32_t>(all.box.extent[3]);
  }

  /// Calls `visit(turn, offset, place in shared memory)` for this thread's elements. Those of
  /// neighbouring threads follow each other along the index `Fast`.
  template <int Fast, class Visit>
  __device__ void each(const Bricks& all, const std::array<Index, 4>& stride, Visit visit) const {
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int n = turn * threads + threadIdx.x;
      const int row = __umulhi(2 * n, all.inverse[Fast]);
      int at[3];
      at[2] = __umulhi(2 * row, all.inverse[1 - Fast]);
      at[Fast] = n - row * all.side[Fast];
      at[1 - Fast] = row - at[2] * all.side[1 - Fast];
      if (at[0] >= extent[0] || at[1] >= extent[1] || at[2] >= extent[2]) continue;
      visit(turn, at[0] * int(stride[0]) + at[1] * int(stride[1]) + at[2] * int(stride[2]),
            at[0] + all.pitch() * (at[1] + all.side[1] * at[2]));
    }
  }

  Index to = 0;
  Index from = 0;
  int extent[3];
  bool exists;
};

template <class To>
__device__ To rounded(double value) {
  if constexpr (std::is_same_v<To, double>) return value;
  // To TF32, as the tensor cores would cut the last 13 bits off, and so shrink it.
  return __uint_as_float((__float_as_uint(static_cast<float>(value)) + 0x1000U) & ~0x1fffU);
}

/// A thread has all its reads under way before it uses one. A transposed brick passes through
/// shared memory, so that both its reads and its writes are of whole lines.
template <class To, class From>
__device__ void reorder(const Bricks& all, const Brick& brick, From* turned) {
  const Reorder& box = all.box;
  const From* const from = static_cast<const From*>(box.from) + brick.from;
  To* const to = static_cast<To*>(box.to) + brick.to;
  From values[turns];
  const auto load = [&](int turn, int offset, int) {
    values[turn] = box.from == nullptr ? 1 : from[offset];
  };
  if (all.transposes) {
    brick.each<1>(all, box.from_stride, load);
    brick.each<1>(all, box.from_stride, [&](int turn, int, int n) { turned[n] = values[turn]; });
    __syncthreads();
    brick.each<0>(all, box.to_stride, [&](int turn, int, int n) { values[turn] = turned[n]; });
  } else {
    brick.each<0>(all, box.from_stride, load);
  }
  if (box.write == Write::assign) {
    return brick.each<0>(all, box.to_stride, [&](int turn, int offset, int) {
      to[offset] = rounded<To>(box.factor * values[turn]);
    });
  }
  To old[turns];
  brick.each<0>(all, box.to_stride, [&](int turn, int offset, int) { old[turn] = to[offset]; });
  brick.each<0>(all, box.to_stride, [&](int turn, int offset, int) {
    const double value = box.factor * values[turn];
    to[offset] = rounded<To>(box.write == Write::add ? old[turn] + value : old[turn] / value);
  });
}

/// A row of blocks for each box.
__global__ void __launch_bounds__(threads, 4) reorder_kernel(const __grid_constant__ Batch batch) {
  __shared__ double turned[capacity];
  const Bricks& all = batch[blockIdx.y];
  const Brick brick(all, blockIdx.x);
  if (!brick.exists) return;
  const auto read_as = [&](auto* room) {
    all.box.to_low ? reorder<float>(all, brick, room) : reorder<double>(all, brick, room);
  };
  all.box.from_low ? read_as(reinterpret_cast<float*>(turned)) : read_as(turned);
}

}  // namespace

void launch_reorder(std::span<const Reorder> boxes, cudaStream_t stream) {
  for (Batch batch; !boxes.empty();) {
    std::size_t count = 0;
    Index most = 0;
    for (; count < batch.size() && !boxes.empty(); boxes = boxes.subspan(1)) {
      if (std::ranges::min(boxes.front().extent) == 0) continue;
      batch[count] = Bricks(boxes.front());
      most = std::max(most, batch[count++].count());
    }
    if (count == 0) return;
    reorder_kernel<<<dim3(narrow(most), count), threads, 0, stream>>>(batch);
    check(cudaGetLastError());
  }
}

}  // namespace tercet::cuda
