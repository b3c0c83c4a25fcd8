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

constexpr bool is_intermediate(Tensor tensor) {
  return tensor == Tensor::j_hhhp || tensor == Tensor::j_ppph;
}
constexpr bool is_fock(Tensor tensor) { return spec_of(tensor).set == "Fock"; }
constexpr bool is_about_labels(Tensor tensor) {
  const Tensor role = role_of(tensor);
  return role == Tensor::group || role == Tensor::labels_h || role == Tensor::labels_p;
}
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
inline constexpr std::array stored_integrals{Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph};
/// In orbitals that hold t1. They stand in for a vertex where the (cT) intermediates are made.
inline constexpr std::array dressed_integrals{Tensor::dressed_hhhp, Tensor::dressed_hphh,
                                              Tensor::dressed_phpp, Tensor::dressed_ppph};

/// The group of these orders. Throws InputError, starting with `origin`, if it is past the limit.
Group checked_group(std::vector<int> orders, std::string_view origin);

/// Throws InputError, starting with `origin`, if a size is negative or past its limit.
void check_limits(const Sizes& sizes, std::string_view origin);

}  // namespace tercet
