#pragma once

#include <array>
#include <cstdint>

#include "base/index.hpp"

// The two kinds of general arithmetic that a device does.
namespace tercet {

enum class Write : std::uint8_t { assign, add, divide };

/// Writes a box of up to four indices, times a factor, into one with other strides. Strides count
/// elements, which are doubles or, in low precision, floats.
struct Reorder {
  void* to = nullptr;
  const void* from = nullptr;  ///< If null, every value is 1.
  std::array<Index, 4> to_stride{};
  std::array<Index, 4> from_stride{};
  std::array<std::int32_t, 4> extent{1, 1, 1, 1};
  double factor = 1;
  Write write = Write::assign;
  bool to_low = false;
  bool from_low = false;

  /// The same with its indices joined where they can be, and sorted: the fastest of `to` comes
  /// first, and next that of `from` if it is another.
  [[nodiscard]] Reorder sorted() const;

  // A device works through a sorted box in patches of its first two indices.
  static constexpr int side = 32;
  struct Patch {
    Index to;
    Index from;
    int width;
    int height;
  };

  [[nodiscard]] constexpr bool transposes() const {
    return extent[1] > 1 && from_stride[1] != 0 && from_stride[1] < from_stride[0];
  }
  [[nodiscard]] constexpr int patch_width() const {
    return transposes() || extent[0] < 8 * side ? side : side * side;
  }
  [[nodiscard]] constexpr int patch_height() const { return patch_width() == side ? side : 1; }
  [[nodiscard]] constexpr Index patches() const {
    return ceil_div(extent[0], patch_width()) * ceil_div(extent[1], patch_height()) * extent[2] *
           extent[3];
  }
  [[nodiscard]] constexpr Patch patch(std::uint32_t number) const {
    const std::array<int, 4> step{patch_width(), patch_height(), 1, 1};
    Patch patch{};
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
      const auto count = static_cast<std::uint32_t>((extent[axis] - 1) / step[axis] + 1);
      const int first = static_cast<int>(number % count) * step[axis];
      number /= count;
      patch.to += first * to_stride[axis];
      patch.from += first * from_stride[axis];
      const int here = extent[axis] - first < step[axis] ? extent[axis] - first : step[axis];
      if (axis < 2) (axis == 0 ? patch.width : patch.height) = here;
    }
    return patch;
  }
};

/// result (rows × columns) = factor · left (rows × depth) · right (depth × columns), or that added
/// to it.
struct Product {
  /// Column-major, or the transpose of that.
  struct Matrix {
    void* data = nullptr;
    Index stride = 0;
    bool transposed = false;
  };

  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  Matrix left;
  Matrix right;
  Matrix result;  ///< Never transposed.
  bool adds = false;
  bool is_low = false;  ///< The elements are floats, which a GPU multiplies as TF32.
  double factor = 1;

  [[nodiscard]] double flop() const { return 2 * real(rows) * real(columns) * real(depth); }
};

}  // namespace tercet
