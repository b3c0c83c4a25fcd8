#include "tensor/increments.hpp"

#include <algorithm>

namespace tercet::tensor {

Increments::Increments(const Table& table, const std::vector<BlockTensor>& constants) {
  const auto is_constant = [&](const Term& term) {
    return std::ranges::all_of(Expression{{term}}.operands(), [&](const BlockTensor& tensor) {
      return std::ranges::count(constants, tensor) > 0;
    });
  };
  // One that the table writes would need an anchor for each of its values.
  const auto can_be_anchored = [&](const Term& term) {
    return term.tensor.definition() == nullptr &&
           std::ranges::none_of(table, [&](auto& row) { return row.result.tensor == term.tensor; });
  };
  std::map<BlockTensor, BlockTensor> changes;
  for (const Contraction& row : table) {
    Expression small = row.value;
    Term& x = is_constant(small.terms.front()) ? small.terms.back() : small.terms.front();
    if (!row.is_costly() || std::ranges::count_if(small.terms, is_constant) != 1 ||
        !can_be_anchored(x)) {
      at_anchor.push_back(row);
      from_anchor.push_back(row);
      continue;
    }
    if (!anchors.contains(x.tensor)) {
      const BlockTensor& anchor = kept.emplace_back(x.tensor.alike("anchor"));
      const BlockTensor change = x.tensor.alike("change");
      anchors.emplace(x.tensor, anchor);
      changes.emplace(x.tensor, change);
      at_anchor.push_back(anchor(x.letters) = x.tensor(x.letters));
      from_anchor.push_back(change(x.letters) = x.tensor(x.letters));
      from_anchor.push_back(change(x.letters) -= anchor(x.letters));
    }
    x.tensor = changes.at(x.tensor);
    const Indexed known = kept.emplace_back(row.result.tensor.alike("known"))(row.result.letters);
    at_anchor.push_back(known = row.value);
    at_anchor.emplace_back(row.result, row.write, known);
    from_anchor.emplace_back(row.result, row.write, known);
    from_anchor.emplace_back(row.result, Write::add, small).is_low = true;
  }
}

}  // namespace tercet::tensor
