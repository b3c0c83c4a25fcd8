#include "theory/indices.hpp"

#include <algorithm>

namespace tercet::theory {

using tensor::Axis;
using tensor::Shape;

Indices::Indices(const Sizes& sizes, const Labels& labels, Index auxiliary, bool is_complex,
                 Index least_blocks, Index largest_tile)
    : group(labels.group),
      law(labels.group, sizes.sets()),
      occupied(std::span(labels.occupied).first(sizes.sets()), labels.group.size(), law.labels()),
      virtuals(std::span(labels.virtuals).first(sizes.sets()), labels.group.size(), law.labels()),
      is_complex(is_complex),
      has_real_orbitals(!is_complex && labels.group.size() == 1 << labels.group.orders().size()),
      spins(sizes.reference == Reference::restricted ? 2 : 1) {
  for (const char letter : {'i', 'a'}) {
    const Spaces& all = spaces(letter);
    std::vector<Index>& by_place = orbitals_[range_of(letter)] = std::vector<Index>(all.orbitals());
    for (Index n = 0; n < all.orbitals(); ++n)
      by_place[place_of(all, n)] = n - all.first_of_set(all[all.member(n).space].set);
  }
  // A symmetric pair of indices is stored once by tiles, so with eight an eighth is stored twice.
  const Index nv = std::max(sizes.nv, sizes.nv_beta);
  const Index tile =
      std::max(std::min(std::max<Index>(ceil_div(nv, 8), 4), largest_tile), nv / 256);
  axes_[Range::virtuals] = std::make_shared<Axis>(std::span(virtuals), tile);
  const Index v = std::ssize(axes_[Range::virtuals]->tiles);
  for (Index size = std::max(largest_tile, occupied.orbitals() / 256);; size /= 2) {
    axes_[Range::occupied] = std::make_shared<Axis>(std::span(occupied), size);
    const Index o = std::ssize(axes_[Range::occupied]->tiles);
    if (size < 8 || o * v * o * v >= least_blocks * labels.group.size()) break;
  }
  axes_[Range::auxiliary] = std::make_shared<Axis>(
      auxiliary,
      std::max(std::clamp<Index>(tile * tile, 16, 512), ceil_div(auxiliary, Axis::most_tiles)));
}

std::shared_ptr<const Shape> Indices::shape(const std::string& letters,
                                            const Traits& traits) const {
  std::vector<std::shared_ptr<const Axis>> axes;
  std::string ranges;
  for (const char letter : letters) {
    axes.push_back(axes_.at(range_of(letter)));
    ranges += static_cast<char>(range_of(letter));
  }
  Traits key = traits;
  std::vector<tensor::Symmetry> generators;
  for (std::string& order : key.symmetries) {
    tensor::Symmetry& symmetry = generators.emplace_back();
    symmetry.sign = order.starts_with('-') ? -1 : 1;
    for (std::size_t n = 0; n < letters.size(); ++n) {
      char& letter = order[order.size() - letters.size() + n];
      letter = static_cast<char>(symmetry.order[n] = static_cast<int>(letters.find(letter)));
    }
  }
  Shape::Rule rule = [law = law, keeps_spins = traits.keeps_spins](Shape::Tiles x) {
    if (x.size() == 2) return x[0].label == x[1].label;
    return law.add(x[0].label, x[2].label) == law.add(x[1].label, x[3].label) &&
           (!keeps_spins || x[0].set == x[1].set);
  };
  if (letters.starts_with('Q'))
    rule = [](Shape::Tiles x) { return x.size() < 3 || x[1].set == x[2].set; };
  if (traits.has_all_blocks) rule = {};

  std::shared_ptr<const Shape>& known = shapes_[{ranges, key}];
  if (!known)
    known = std::make_shared<Shape>(axes, is_complex && !traits.is_real, rule, generators);
  return known;
}

}  // namespace tercet::theory
