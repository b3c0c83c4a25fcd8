#pragma once

#include <utility>

#include "base/index.hpp"

namespace tercet {

/// Doubles that are computed on side by side. `Lanes` is a CPU's vector, or one double.
template <class Lanes>
class Line {
 public:
  static constexpr int length = sizeof(Lanes) / sizeof(double);

  // NOLINTNEXTLINE(google-explicit-constructor): a number stands for a line of it.
  constexpr Line(double value = 0) : Line(&value, 0) {}
  constexpr explicit Line(const double* first, Index stride = 1)
      : Line(first, stride, std::make_integer_sequence<int, length>()) {}

  constexpr double operator[](int n) const {
    if constexpr (length == 1) {
      return lanes_;
    } else {
      return lanes_[n];
    }
  }
  constexpr void store(double* first, Index stride = 1) const {
    for (int n = 0; n < length; ++n) first[n * stride] = (*this)[n];
  }
  [[nodiscard]] constexpr double sum() const {
    double total = 0;
    for (int n = 0; n < length; ++n) total += (*this)[n];
    return total;
  }

  constexpr Line& operator+=(const Line& y) { return lanes_ += y.lanes_, *this; }
  friend constexpr Line operator+(const Line& x, const Line& y) { return of(x.lanes_ + y.lanes_); }
  friend constexpr Line operator-(const Line& x, const Line& y) { return of(x.lanes_ - y.lanes_); }
  friend constexpr Line operator*(const Line& x, const Line& y) { return of(x.lanes_ * y.lanes_); }
  friend constexpr Line operator/(const Line& x, const Line& y) { return of(x.lanes_ / y.lanes_); }

 private:
  template <int... N>
  constexpr Line(const double* first, Index stride, std::integer_sequence<int, N...> /*all*/)
      : lanes_{first[N * stride]...} {}

  static constexpr Line of(const Lanes& lanes) {
    Line line;
    line.lanes_ = lanes;
    return line;
  }

  Lanes lanes_;
};

}  // namespace tercet
