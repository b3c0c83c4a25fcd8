#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "input/source.hpp"

namespace tercet {

/// One of the three tensors that a vertex can stand in for.
constexpr bool is_integral(Tensor tensor) {
  return tensor == Tensor::v_pphh || tensor == Tensor::v_hhhp || tensor == Tensor::v_ppph;
}

constexpr bool is_energy(Tensor tensor) {
  return tensor == Tensor::eps_h || tensor == Tensor::eps_p;
}

/// How many indices the tensor has.
std::size_t index_count(Tensor tensor);

/// Its dimensions in symbols, for messages: "Nv x No".
std::string_view shape_symbols(Tensor tensor);

/// "36 x 4".
std::string shape_text(std::span<const Index> lengths);

/// Throws InputError, starting with `origin`, if a size is negative or past its limit.
void check_limits(const Sizes& sizes, std::string_view origin);

}  // namespace tercet
