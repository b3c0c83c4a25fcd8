#include "input/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "tercet/error.hpp"

namespace tercet {

std::string shape_symbols(Tensor tensor) {
  std::vector<std::string> symbols;
  for (std::size_t axis = 0; axis < index_count(tensor); ++axis) {
    constexpr std::array names{"No", "Nv", "(No+Nv)", "G", "factors"};
    const Range range = range_of(tensor, axis);
    std::string& symbol = symbols.emplace_back(names.at(static_cast<std::size_t>(range)));
    if (spins_of(tensor) == Spins::none || range == Range::auxiliary) continue;
    symbol += set_of(tensor, axis) == 0 ? "_a" : "_b";
  }
  return fmt::format("{}", fmt::join(symbols, " x "));
}

std::string shape_text(std::span<const Index> lengths) {
  return lengths.empty() ? "none" : fmt::format("{}", fmt::join(lengths, " x "));
}

bool is_empty(const Sizes& sizes) {
  return sizes.no + sizes.no_beta == 0 || sizes.nv + sizes.nv_beta == 0;
}

bool is_empty(Tensor tensor, Sizes sizes) {
  sizes.naux = sizes.factors = 1;
  return Box{{}, extents(tensor, sizes)}.size() == 0;
}

std::vector<Tensor> blocks_of(std::span<const Tensor> roles, Reference reference) {
  std::vector<Tensor> all;
  for (const Tensor role : roles)
    std::ranges::copy(blocks_of(role, reference), std::back_inserter(all));
  return all;
}

Group checked_group(std::vector<int> orders, std::string_view origin) {
  Index size = 1;
  for (const int order : orders) {
    size *= order;
    if (order >= 1 && size <= max_labels) continue;
    throw InputError(fmt::format(
        "{}: found a group of the orders {}, expected positive ones with a product of at most {}",
        origin, fmt::join(orders, ","), max_labels));
  }
  std::erase(orders, 1);
  return Group(std::move(orders));
}

void check_limits(const Sizes& sizes, std::string_view origin) {
  const auto check = [origin](Index size, Index limit, std::string_view what) {
    if (size >= 0 && size <= limit) return;
    throw InputError(fmt::format("{}: found {} {}, expected 0 up to the limit of {}", origin, size,
                                 what, limit));
  };
  check(sizes.no, max_occupied, "occupied orbitals");
  check(sizes.nv, max_virtual, "virtual orbitals");
  check(sizes.no_beta, max_occupied, "occupied orbitals");
  check(sizes.nv_beta, max_virtual, "virtual orbitals");
  check(sizes.no + sizes.no_beta, max_occupied, "occupied orbitals of both spins");
  check(sizes.nv + sizes.nv_beta, max_virtual, "virtual orbitals of both spins");
  check(sizes.factors, max_labels, "factors of the group");
  check(sizes.naux, max_auxiliary, "auxiliary functions");
}

}  // namespace tercet
