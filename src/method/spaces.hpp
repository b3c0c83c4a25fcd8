#pragma once

#include <cstdint>
#include <vector>

#include "base/group.hpp"
#include "base/index.hpp"
#include "method/labels.hpp"

namespace tercet {

/// The occupied or the virtual orbitals of one label.
struct Space {
  Label label = 0;
  int set = 0;  ///< A vertex couples the orbitals of one set alone.
  Index size = 0;
  Index first = 0;  ///< The orbitals in the spaces before it.
};

/// An orbital by its space and its place in it.
struct Member {
  int space = 0;
  Index local = 0;
};

/// All occupied or all virtual orbitals, sorted by set and label. No space is empty.
class Spaces {
 public:
  static constexpr int none = -1;

  /// Takes the labels of each set's orbitals, which are below `labels_per_set`.
  Spaces(std::span<const std::vector<Label>> sets, int labels_per_set, int labels);

  [[nodiscard]] int count() const { return static_cast<int>(spaces_.size()); }
  [[nodiscard]] const Space& operator[](int space) const { return spaces_[space]; }
  [[nodiscard]] auto begin() const { return spaces_.begin(); }
  [[nodiscard]] auto end() const { return spaces_.end(); }

  /// The space of a label, or `none`.
  [[nodiscard]] int find(Label label) const { return by_label_[label]; }
  [[nodiscard]] Index size_of(Label label) const {
    return find(label) == none ? 0 : spaces_[find(label)].size;
  }

  [[nodiscard]] Index orbitals() const { return std::ssize(members_); }
  [[nodiscard]] Index largest() const;
  /// The orbitals in the sets before this one.
  [[nodiscard]] Index first_of_set(int set) const { return set_bounds_[set]; }
  [[nodiscard]] Index size_of_set(int set) const { return set_bounds_[set + 1] - set_bounds_[set]; }
  /// `orbital` counts the sets one after the other, each in the input's order.
  [[nodiscard]] Member member(Index orbital) const { return members_[orbital]; }

 private:
  std::vector<Space> spaces_;
  std::vector<int> by_label_;
  std::vector<Member> members_;
  std::vector<Index> set_bounds_{0};
};

/// The arithmetic of the labels that the tensors conserve. With two sets a label also counts the
/// electrons of the second, which is all that is left here of spin.
class Conservation {
 public:
  Conservation(const Group& group, int sets);

  [[nodiscard]] int labels() const { return labels_; }
  [[nodiscard]] Label add(Label x, Label y) const { return sums_[x * labels_ + y]; }
  [[nodiscard]] Label subtract(Label x, Label y) const { return add(x, opposites_[y]); }
  [[nodiscard]] std::span<const std::uint16_t> sums() const { return sums_; }
  [[nodiscard]] std::span<const std::uint16_t> opposites() const { return opposites_; }

 private:
  int labels_;
  std::vector<std::uint16_t> sums_;
  std::vector<std::uint16_t> opposites_;
};

}  // namespace tercet
