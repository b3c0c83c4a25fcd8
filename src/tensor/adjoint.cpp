#include "tensor/adjoint.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "tercet/error.hpp"

namespace tercet::tensor {
namespace {

std::string plain_letters(const BlockTensor& tensor) {
  return std::string("pqrs").substr(0, tensor.shape().axes.size());
}

std::string turned(const std::string& letters, const Symmetry& symmetry) {
  std::string result = letters;
  for (std::size_t n = 0; n < letters.size(); ++n) result[n] = letters[symmetry.order[n]];
  return result;
}

/// The same for two texts that differ only in what their letters are called.
std::string pattern_of(const std::string& letters) {
  std::string pattern;
  for (const char letter : letters) pattern += static_cast<char>(letters.find(letter));
  return pattern;
}

/// What one row gives to the adjoint of `of`, with these letters.
struct Share {
  BlockTensor of;
  std::string letters;
  Expression value;
};

/// The sign by which two shares differ if the symmetries of their terms show that, or else 0. Their
/// factors are left aside, and x's letters are turned by `turn`.
int likeness(const Share& x, const Symmetry& turn, const Share& y) {
  std::string wanted = y.letters;
  for (const Term& term : y.value.terms) wanted += term.letters;
  const auto is_same = [](const Term& p, const Term& q) {
    return p.tensor == q.tensor && p.is_conjugated == q.is_conjugated;
  };
  std::vector<Term> terms = x.value.terms;
  for (std::size_t order = 0; order < terms.size(); ++order, std::ranges::reverse(terms)) {
    if (x.of != y.of || !std::ranges::equal(terms, y.value.terms, is_same)) continue;
    std::vector<std::pair<std::string, int>> spellings{{turned(x.letters, turn), turn.sign}};
    for (const Term& term : terms) {
      for (const auto& [letters, sign] : std::exchange(spellings, {})) {
        for (const Symmetry& symmetry : term.tensor.shape().symmetries())
          spellings.emplace_back(letters + turned(term.letters, symmetry), sign * symmetry.sign);
      }
    }
    for (const auto& [letters, sign] : spellings) {
      if (pattern_of(letters) == pattern_of(wanted)) return sign;
    }
  }
  return 0;
}

/// Those of its tensor's symmetries that a share has by itself.
std::vector<Symmetry> symmetries_of(const Share& share) {
  std::vector<Symmetry> kept;
  for (const Symmetry& symmetry : share.of.shape().symmetries()) {
    if (likeness(share, symmetry, share) == 1) kept.push_back(symmetry);
  }
  return kept;
}

/// Joins it to one that is the same once it is made symmetric, as those of both x in x x are.
void collect(std::vector<Share>& shares, Share share) {
  for (Share& other : shares) {
    for (const Symmetry& symmetry : share.of.shape().symmetries()) {
      const int sign = likeness(share, symmetry, other);
      other.value.factor += sign * share.value.factor;
      if (sign != 0) return;
    }
  }
  shares.push_back(std::move(share));
}

Term conjugated_if(bool condition, Term term) {
  term.is_conjugated = term.is_conjugated != condition && term.tensor.shape().planes == 2;
  return term;
}

}  // namespace

/// One walk from the table's end to its start.
class Adjoint::Pass {
 public:
  Pass(Adjoint& adjoint, const Inputs& inputs) : adjoint_(adjoint), inputs_(inputs) {
    for (const auto& [input, its_adjoint] : inputs) {
      if (adjoint.next_write(input, 0) < table_.size())
        throw Error("no derivative by " + input.name() + ", which the table writes");
      sums_[input].whole = its_adjoint;
      varying_.front().insert(input);
    }
    for (const auto& [result, write, value, is_low] : table_) {
      std::set<BlockTensor> next = varying_.back();
      if (write == Write::assign) next.erase(result.tensor);
      if (varies(value, varying_.size() - 1)) next.insert(result.tensor);
      varying_.push_back(std::move(next));
    }
  }

  Table rows_for(std::span<const Expression> number) {
    for (const Expression& product : number) spread({}, product, table_.size());
    add_shares();
    while (row_-- > 0) {
      const auto& [result, write, value, is_low] = table_[row_];
      if (!sums_.contains(result.tensor)) continue;
      if (write == Write::divide) throw Error("no derivative of " + table_[row_].text());
      spread(Term{settled(result.tensor), result.letters}, value, row_);
      add_shares();
      if (write == Write::assign) sums_.erase(result.tensor);
    }
    // In the order of their first shares, as that of `inputs_` differs between ranks.
    for (const BlockTensor& input : reached_) settled(input);
    return rows_;
  }

 private:
  /// An adjoint so far. Shares that lack its symmetry add up apart, and are given that once.
  struct Sum {
    std::optional<BlockTensor> whole;
    std::optional<BlockTensor> loose;
  };

  [[nodiscard]] bool varies(const Expression& value, std::size_t row) const {
    return std::ranges::any_of(value.operands(),
                               [&](const BlockTensor& x) { return varying_[row].contains(x); });
  }

  /// The product rule. `weight` is the adjoint of what `value` gives, or absent for a number.
  void spread(const std::optional<Term>& weight, const Expression& value, std::size_t row) {
    for (const Term& term : value.terms) {
      if (!varies({{term}}, row)) continue;
      Share share{term.tensor, term.letters, {{}, value.factor}};
      if (weight) share.value.terms.push_back(conjugated_if(term.is_conjugated, *weight));
      for (const Term& other : value.terms) {
        if (&other == &term) continue;
        const Term found{adjoint_.as_read(other.tensor, row), other.letters, other.is_conjugated};
        share.value.terms.push_back(conjugated_if(!term.is_conjugated, found));
      }
      const bool is_held = term.tensor.definition() == nullptr &&
                           (inputs_.contains(term.tensor) || !adjoint_.is_large_(term.tensor));
      is_held ? collect(shares_, std::move(share)) : pass_through(share, row);
    }
  }

  /// Makes the share a tensor that is never stored, and spreads that over what its own tensor is
  /// made from. It needs no more symmetry than it has, since the change of that tensor has all.
  void pass_through(const Share& share, std::size_t row) {
    const BlockTensor& tensor = share.of;
    const BlockTensor made(tensor.name() + "_adjoint",
                           tensor.shape().with_only(symmetries_of(share)), share.letters,
                           share.value);
    if (tensor.definition() != nullptr)
      return spread(Term{made, tensor.letters()}, *tensor.definition(), row);
    for (std::size_t earlier = row; earlier-- > 0;) {
      const auto& [result, write, value, is_low] = table_[earlier];
      if (result.tensor != tensor) continue;
      const auto has_changed = [&](const BlockTensor& x) {
        return adjoint_.next_write(x, earlier) < std::min(row_ + 1, table_.size());
      };
      if (write == Write::divide || std::ranges::any_of(value.operands(), has_changed))
        throw Error("no derivative of " + table_[earlier].text() + " without a stored adjoint");
      spread(Term{made, result.letters}, value, earlier);
      if (write == Write::assign) return;
    }
  }

  void add_shares() {
    for (const Share& share : std::exchange(shares_, {})) {
      const Shape& shape = share.of.shape();
      if (inputs_.contains(share.of)) reached_.push_back(share.of);
      Sum& sum = sums_[share.of];
      if (symmetries_of(share).size() == shape.symmetries().size()) {
        add(sum.whole, share.of.alike("adjoint"), share.letters, share.value);
      } else {
        add(sum.loose, {share.of.name() + "_loose", shape.with_only({})}, share.letters,
            share.value);
      }
    }
  }

  /// The first row makes `fresh` the sum.
  void add(std::optional<BlockTensor>& sum, const BlockTensor& fresh, const std::string& letters,
           const Expression& value) {
    rows_.emplace_back(Term{sum.value_or(fresh), letters}, sum ? Write::add : Write::assign, value);
    if (!sum) sum = fresh;
  }

  BlockTensor settled(const BlockTensor& tensor) {
    Sum& sum = sums_.at(tensor);
    if (const std::optional<BlockTensor> loose = std::exchange(sum.loose, {})) {
      const std::string letters = plain_letters(tensor);
      const std::span symmetries = tensor.shape().symmetries();
      for (const Symmetry& symmetry : symmetries) {
        add(sum.whole, tensor.alike("adjoint"), letters,
            symmetry.sign / real(std::ssize(symmetries)) * (*loose)(turned(letters, symmetry)));
      }
    }
    return sum.whole.value();
  }

  Adjoint& adjoint_;
  const Table& table_ = adjoint_.table_;
  const Inputs& inputs_;
  /// Before each row, and after the last: the tensors that change with the inputs.
  std::vector<std::set<BlockTensor>> varying_{{}};
  std::size_t row_ = table_.size();  ///< That the walk has come to.
  std::vector<Share> shares_;        ///< Of that row.
  std::map<BlockTensor, Sum> sums_;  ///< An adjoint that is not among them is zero.
  std::vector<BlockTensor> reached_;
  Table rows_;
};

Table Adjoint::reverse(std::span<const Expression> number, const Inputs& inputs) {
  return Pass(*this, inputs).rows_for(number);
}

std::size_t Adjoint::next_write(const BlockTensor& tensor, std::size_t row) const {
  while (row < table_.size() && table_[row].result.tensor != tensor) ++row;
  return row;
}

BlockTensor Adjoint::as_read(const BlockTensor& tensor, std::size_t row) {
  if (tensor.definition() != nullptr) {
    Expression value = *tensor.definition();
    bool has_copy = false;
    for (Term& term : value.terms) {
      const BlockTensor found = as_read(term.tensor, row);
      has_copy |= std::exchange(term.tensor, found) != found;
    }
    const Shape& shape = tensor.shape();
    return has_copy ? BlockTensor(tensor.name(), shape.with_only(shape.symmetries()),
                                  tensor.letters(), value)
                    : tensor;
  }
  const std::size_t next = next_write(tensor, row);
  BlockTensor found = next == table_.size()
                          ? tensor
                          : copies_.try_emplace(next, tensor.alike("copy")).first->second;
  if (std::ranges::count(saved_, found) == 0) saved_.push_back(found);
  return found;
}

Table Adjoint::forward() const {
  std::set<BlockTensor> wanted(saved_.begin(), saved_.end());
  Table rows;
  const auto keep_if_wanted = [&](const Contraction& row) {
    if (!wanted.contains(row.result.tensor)) return;
    if (row.write == Write::assign) wanted.erase(row.result.tensor);
    for (const BlockTensor& operand : row.value.operands()) wanted.insert(operand);
    rows.push_back(row);
  };
  for (std::size_t row = table_.size(); row-- > 0;) {
    keep_if_wanted(table_[row]);
    if (!copies_.contains(row)) continue;
    const Term& result = table_[row].result;
    keep_if_wanted(copies_.at(row)(result.letters) = result.tensor(result.letters));
  }
  std::ranges::reverse(rows);
  return rows;
}

}  // namespace tercet::tensor
