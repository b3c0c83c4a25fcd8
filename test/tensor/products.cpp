#include <algorithm>
#include <random>
#include <vector>

#include "device/device.hpp"
#include "engine/fixture.hpp"

namespace tercet {

// The loop's kernel takes some of these shapes, and BLAS those that differ from them in one point.
BOOST_AUTO_TEST_CASE(a_cpus_products_agree_with_plain_loops) {
  const std::unique_ptr<Device> cpu = open_cpu();
  std::mt19937_64 generator(1);
  const auto below = [&](int n) { return static_cast<Index>(generator() % n); };
  const auto seldom = [&] { return below(10) == 0; };
  const auto filled = [&](Index count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return real(below(17) - 8); });  // So sums are exact.
    return values;
  };
  for (int trial = 0; trial < 60; ++trial) {
    Product x{.rows = 16 * (1 + below(6)) + (seldom() ? 1 : 0),
              .columns = 4 * (1 + below(24)) + (seldom() ? 1 : 0),
              .depth = 1 + below(trial % 4 == 0 ? 280 : 12),
              .left = {},
              .right = {},
              .result = {},
              .adds = seldom(),
              .factor = seldom() ? -0.5 : 1};
    const auto matrix = [&](Product::Matrix& to, Index rows, Index columns, bool transposed,
                            Index margin) {
      if (transposed) std::swap(rows, columns);
      std::vector<double> values = filled((rows + margin) * columns);
      to = {values.data(), rows + margin, transposed};
      return values;
    };
    const auto at = [](const Product::Matrix& of, Index row, Index column) {
      return of.transposed ? column + row * of.stride : row + column * of.stride;
    };
    const auto left = matrix(x.left, x.rows, x.depth, seldom(), below(3));
    const auto right = matrix(x.right, x.depth, x.columns, !seldom(), below(3));
    auto result = matrix(x.result, x.rows, x.columns, false, seldom() ? 2 : 0);

    std::vector<double> expected = result;
    for (Index column = 0; column < x.columns; ++column) {
      for (Index row = 0; row < x.rows; ++row) {
        double sum = 0;
        for (Index n = 0; n < x.depth; ++n)
          sum += left[at(x.left, row, n)] * right[at(x.right, n, column)];
        double& element = expected[at(x.result, row, column)];
        element = x.factor * sum + (x.adds ? element : 0);
      }
    }
    cpu->multiply(x);
    BOOST_TEST((result == expected), "trial " << trial);
  }
}

}  // namespace tercet
