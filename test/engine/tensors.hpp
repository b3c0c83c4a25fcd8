#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "input/source.hpp"

namespace tercet::test {

using Complex = std::complex<double>;

/// A whole input in memory, which a test can read and change element by element.
class Tensors : public Source {
 public:
  struct Recipe {
    Index no = 3;
    Index nv = 7;
    bool is_complex = false;
    bool has_fock = false;
    bool row_major = false;
    Index naux = 0;  ///< Above 0 there is a vertex too, and the integrals are its.
    bool half_grid = false;
    std::uint64_t seed = 1;
  };

  /// Random values with the symmetries of real input, J included.
  explicit Tensors(const Recipe& recipe);

  Complex& at(Tensor tensor, Index p, Index q = 0, Index r = 0, Index s = 0);
  [[nodiscard]] bool has(Tensor tensor) const { return values_.contains(tensor); }
  void remove(Tensor tensor) { values_.erase(tensor); }
  /// Visits every element of every tensor.
  void for_each(const std::function<void(Tensor, const Axes&, Complex&)>& visit);

  [[nodiscard]] Sizes sizes() const override { return sizes_; }
  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override;
  void read(Tensor tensor, const Box& box, std::span<double> values) override;

 private:
  void take_integrals_from_vertex();

  Recipe recipe_;
  Sizes sizes_;
  std::map<Tensor, std::vector<Complex>> values_;
};

}  // namespace tercet::test
