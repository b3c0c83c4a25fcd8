#pragma once

#include <cstdint>

#include "support/arrays.hpp"

namespace tercet::test {

using Complex = Arrays::Value;

/// Random tensors with the symmetries of real input, J included.
class Tensors : public Arrays {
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

  explicit Tensors(const Recipe& recipe);

 private:
  void take_integrals_from_vertex();
};

}  // namespace tercet::test
