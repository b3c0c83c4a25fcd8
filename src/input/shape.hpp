#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/group.hpp"
#include "input/source.hpp"

namespace tercet {

constexpr bool declares_spin_orbitals(Tensor tensor) {
  return tensor == Tensor::t2 || tensor == Tensor::vertex;
}
constexpr bool is_always_real(Tensor tensor) {
  return is_energy(tensor) || is_about_labels(tensor) || role_of(tensor) == Tensor::projector;
}

/// A tensor's dimensions in symbols, for messages: "Nv x No", or "Nv_a x No_a".
std::string shape_symbols(Tensor tensor);

/// "36 x 4".
std::string shape_text(std::span<const Index> lengths);

/// Whether a tensor that is given with these lengths is packed.
constexpr bool is_packed(Tensor tensor, std::span<const Index> lengths) {
  return index_count(tensor) == 4 && lengths.size() == 1;
}

/// The lengths along which `Source::read` takes the tensor.
inline Axes stored_extents(Tensor tensor, const TensorInfo& info, const Sizes& sizes) {
  return info.packed_length ? Axes{*info.packed_length, 1, 1, 1} : extents(tensor, sizes);
}

/// Whether one of its indices runs over no orbital. Such a tensor need not be given.
bool is_empty(Tensor tensor, Sizes sizes);
/// With no occupied or no virtual orbital there is nothing to compute.
bool is_empty(const Sizes& sizes);

/// The blocks of all these roles.
std::vector<Tensor> blocks_of(std::span<const Tensor> roles, Reference reference);

/// The group of these orders. Throws InputError, starting with `origin`, if it is past the limit.
Group checked_group(std::vector<int> orders, std::string_view origin);

/// Throws InputError, starting with `origin`, if a size is negative or past its limit.
void check_limits(const Sizes& sizes, std::string_view origin);

}  // namespace tercet
