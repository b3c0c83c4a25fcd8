#include "tensor/contraction.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "tercet/error.hpp"

namespace tercet::tensor {
namespace {

std::string text_of(const Term& term) {
  return term.tensor.name() + (term.is_conjugated ? "*[" : "[") + term.letters + "]";
}

bool letters_agree(std::vector<Term> terms, const Term& result) {
  terms.push_back(result);
  std::map<char, std::vector<const Axis*>> axes;
  for (const auto& [tensor, letters, is_conjugated] : terms) {
    if (letters.size() != tensor.shape().axes.size()) return false;
    for (std::size_t n = 0; n < letters.size(); ++n) {
      if (letters.find(letters[n]) != n) return false;
      axes[letters[n]].push_back(tensor.shape().axes[n].get());
    }
  }
  return terms.size() <= 3 && std::ranges::all_of(axes, [](const auto& letter) {
           return letter.second.size() == 2 && letter.second[0] == letter.second[1];
         });
}

void add_operands(const Expression& expression, std::vector<BlockTensor>& operands) {
  for (const Term& term : expression.terms) {
    const Expression* definition = term.tensor.definition();
    definition != nullptr ? add_operands(*definition, operands) : operands.push_back(term.tensor);
  }
}

}  // namespace

struct BlockTensor::Node {
  std::string name;
  std::shared_ptr<const Shape> shape;
  std::string letters{};
  std::optional<Expression> definition{};
};

BlockTensor::BlockTensor(std::string name, std::shared_ptr<const Shape> shape)
    : node_(new Node{std::move(name), std::move(shape)}) {}

BlockTensor::BlockTensor(std::string name, std::shared_ptr<const Shape> shape, std::string letters,
                         Expression value) {
  const Contraction checked = BlockTensor(name, shape)(letters) = std::move(value);
  node_ = std::make_shared<Node>(
      Node{std::move(name), std::move(shape), std::move(letters), checked.value});
}

const std::string& BlockTensor::name() const { return node_->name; }
const Shape& BlockTensor::shape() const { return *node_->shape; }
const std::string& BlockTensor::letters() const { return node_->letters; }
const Expression* BlockTensor::definition() const {
  return node_->definition ? &*node_->definition : nullptr;
}
BlockTensor BlockTensor::alike(const std::string& suffix) const {
  return {name() + "_" + suffix, node_->shape};
}
Indexed BlockTensor::operator()(std::string letters) const {
  return Term{*this, std::move(letters)};
}

Contraction::Contraction(Term written, Write how, Expression expression)
    : result(std::move(written)), write(how), value(std::move(expression)) {
  const bool divides_by_made =
      write == Write::divide && value.terms[0].tensor.definition() != nullptr;
  if (!letters_agree(value.terms, result) || result.tensor.definition() != nullptr ||
      divides_by_made || std::ranges::count(value.operands(), result.tensor) > 0) {
    throw Error("not a contraction: " + text());
  }
}

bool Contraction::is_costly() const {
  std::size_t letters = result.letters.size();
  for (const Term& term : value.terms) letters += term.letters.size();
  return letters == 12;  // Each stands twice.
}

std::string Contraction::text() const {
  std::string line = text_of(result);
  line += write == Write::assign ? " =" : write == Write::add ? " +=" : " /=";
  for (const Term& term : value.terms) line.append(" ").append(text_of(term));
  return line;
}

std::vector<BlockTensor> Expression::operands() const {
  std::vector<BlockTensor> tensors;
  add_operands(*this, tensors);
  return tensors;
}

Expression operator*(Expression x, const Indexed& y) {
  x.terms.push_back(y.term);
  return x;
}

Table joined(std::initializer_list<Table> tables) {
  Table all;
  for (const Table& table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

}  // namespace tercet::tensor
