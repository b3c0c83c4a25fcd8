#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/operations.hpp"
#include "tensor/shape.hpp"

// Tensors and their equations as values, which hold no element and know no machine:
//
//     r("aibj") += 0.5 * x("aikc") * t2("bjck")
namespace tercet::tensor {

struct Contraction;
struct Expression;
struct Indexed;

/// A name for a tensor. Copies name the same one.
class BlockTensor {
 public:
  BlockTensor(std::string name, std::shared_ptr<const Shape> shape);
  /// One that is never stored: whoever reads a block makes it, as x(letters) = value.
  BlockTensor(std::string name, std::shared_ptr<const Shape> shape, std::string letters,
              Expression value);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const Shape& shape() const;
  /// Null if it is stored.
  [[nodiscard]] const Expression* definition() const;
  /// What its definition calls its indices.
  [[nodiscard]] const std::string& letters() const;

  /// A new stored tensor of its shape, whose name ends in `suffix`.
  [[nodiscard]] BlockTensor alike(const std::string& suffix) const;

  Indexed operator()(std::string letters) const;
  // NOLINTNEXTLINE(modernize-use-nullptr)
  friend auto operator<=>(const BlockTensor&, const BlockTensor&) = default;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

struct Term {
  BlockTensor tensor;
  std::string letters;
  bool is_conjugated = false;
};

/// A reordered tensor, or the product of two, summed over the letters that they share.
struct Expression {
  std::vector<Term> terms;
  double factor = 1;

  /// The stored tensors that it reads, also by way of those that are made.
  [[nodiscard]] std::vector<BlockTensor> operands() const;
};

/// Of a symmetric result only the stored blocks are written, so what is written to it must add up
/// to something that has its symmetry. A real result takes the real part.
struct Contraction {
  /// Throws Error unless each letter stands twice, for one axis, and the result is no operand.
  Contraction(Term written, Write how, Expression expression);

  Term result;
  Write write;
  Expression value;
  bool is_low = false;  ///< It is so small a part that it always runs in low precision.

  /// Whether it is a product of six indices.
  [[nodiscard]] bool is_costly() const;
  /// As it was written, without its factor.
  [[nodiscard]] std::string text() const;
};

/// Contractions that run one after the other.
using Table = std::vector<Contraction>;

// NOLINTBEGIN(google-explicit-constructor): the notation is the point.
struct Indexed {
  Indexed(Term indexed) : term(std::move(indexed)) {}
  Indexed(const Indexed&) = default;
  operator Expression() const { return {{term}}; }

  Contraction operator=(const Indexed& x) const { return {term, Write::assign, x}; }
  Contraction operator=(Expression x) const { return {term, Write::assign, std::move(x)}; }
  Contraction operator+=(Expression x) const { return {term, Write::add, std::move(x)}; }
  Contraction operator-=(Expression x) const { return *this += {x.terms, -x.factor}; }
  /// Element by element, by the real part of a stored tensor.
  Contraction operator/=(const Indexed& x) const { return {term, Write::divide, x}; }

  Term term;
};
// NOLINTEND(google-explicit-constructor)

inline Indexed conj(const Indexed& x) { return Term{x.term.tensor, x.term.letters, true}; }
inline Expression operator*(double factor, const Indexed& x) { return {{x.term}, factor}; }
Expression operator*(Expression x, const Indexed& y);

/// The rows of all, in their order.
Table joined(std::initializer_list<Table> tables);

}  // namespace tercet::tensor
