#include "input/shape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tercet/error.hpp"

namespace tercet {

std::size_t index_count(Tensor tensor) {
  constexpr Sizes all_above_one{.no = 2, .nv = 2, .naux = 2};
  const Axes lengths = extents(tensor, all_above_one);
  return lengths.size() - static_cast<std::size_t>(std::count(lengths.begin(), lengths.end(), 1));
}

std::string_view shape_symbols(Tensor tensor) {
  switch (tensor) {
    case Tensor::eps_h:
      return "No";
    case Tensor::eps_p:
      return "Nv";
    case Tensor::t1:
    case Tensor::fock_ph:
      return "Nv x No";
    case Tensor::t2:
    case Tensor::v_pphh:
      return "Nv x Nv x No x No";
    case Tensor::v_hhhp:
    case Tensor::j_hhhp:
      return "No x No x No x Nv";
    case Tensor::v_ppph:
    case Tensor::j_ppph:
      return "Nv x Nv x Nv x No";
    case Tensor::vertex:
      return "G x (No+Nv) x (No+Nv)";
  }
  return {};
}

std::string shape_text(std::span<const Index> lengths) {
  std::string text;
  for (const Index length : lengths) text += (text.empty() ? "" : " x ") + std::to_string(length);
  return text.empty() ? "none" : text;
}

void check_limits(const Sizes& sizes, std::string_view origin) {
  const auto check = [origin](Index size, Index limit, std::string_view what) {
    if (size >= 0 && size <= limit) return;
    throw InputError(fmt::format("{}: found {} {}, expected 0 up to the limit of {}", origin, size,
                                 what, limit));
  };
  check(sizes.no, max_occupied, "occupied orbitals");
  check(sizes.nv, max_virtual, "virtual orbitals");
  check(sizes.naux, max_auxiliary, "auxiliary functions");
}

}  // namespace tercet
