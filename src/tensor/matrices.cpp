#include "tensor/matrices.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace tercet::tensor {
namespace {

bool has(const std::string& letters, char letter) { return letters.find(letter) != letters.npos; }

double dense_size(const Term& term) {
  double size = 1;
  for (const auto& axis : term.tensor.shape().axes) size *= real(axis->length);
  return size;
}

/// Sorts the rows or the columns into kinds, by the inner tuples with which an operand allows them.
class Kinds {
 public:
  using Pattern = std::vector<bool>;

  Kinds(const Matrices& matrices, const Term& term, std::span<const Tuple> inner)
      : matrices_(matrices), term_(term), inner_(inner) {}

  int of(Tuple outer) {
    const auto [known, is_new] = kinds_.try_emplace(outer);
    if (!is_new) return known->second;
    Pattern pattern;
    for (const Tuple inner : inner_) {
      pattern.push_back(term_.tensor.shape().allows(matrices_.block(outer | inner, term_.letters)));
    }
    known->second = narrow(std::ranges::find(patterns, pattern) - patterns.begin());
    if (known->second == std::ssize(patterns)) patterns.push_back(std::move(pattern));
    return known->second;
  }

  std::vector<Pattern> patterns;

 private:
  const Matrices& matrices_;
  const Term& term_;
  std::span<const Tuple> inner_;
  std::map<Tuple, int> kinds_;
};

double flop_of(const Expression& value, const std::string& letters, int planes,
               std::span<const Block> blocks);

double flop_to_make(const BlockTensor& tensor, std::vector<Block> blocks) {
  if (tensor.definition() == nullptr) return 0;
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  return flop_of(*tensor.definition(), tensor.letters(), tensor.shape().planes, blocks);
}

double flop_of(const Expression& value, const std::string& letters, int planes,
               std::span<const Block> blocks) {
  if (value.terms.size() == 1) {
    return flop_to_make(value.terms[0].tensor, value.terms[0].tensor.shape().stored_blocks());
  }
  const Matrices matrices(value, letters, letters[0]);
  const auto length = [&](std::span<const Tuple> tuples, const std::string& side) {
    double sum = 0;
    for (const Tuple tuple : tuples) {
      double size = 1;
      for (const char x : side)
        size *= real(matrices.axis(x).tiles[matrices.tile(tuple, x)].extent);
      sum += size;
    }
    return sum;
  };
  const int pairs = matrices.left.tensor.shape().planes * matrices.right.tensor.shape().planes;
  double flop = 0;
  std::array<std::vector<Block>, 2> made;
  for (const auto& [rows, columns, inner] : matrices.cover(blocks)) {
    flop += 2 * std::max(1, pairs * planes / 2) * length(rows, matrices.sides[0]) *
            length(columns, matrices.sides[1]) * length(inner, matrices.sides[2]);
    for (const int side : {0, 1}) {
      const Term& term = side == 0 ? matrices.left : matrices.right;
      if (term.tensor.definition() == nullptr) continue;
      for (const Tuple outer : side == 0 ? rows : columns) {
        for (const Tuple k : inner) made[side].push_back(matrices.block(outer | k, term.letters));
      }
    }
  }
  return flop + flop_to_make(matrices.left.tensor, made[0]) +
         flop_to_make(matrices.right.tensor, made[1]);
}

}  // namespace

Matrices::Matrices(const Expression& product, std::string result, char leading)
    : left(product.terms[has(product.terms[1].letters, leading) ? 1 : 0]),
      right(product.terms[has(product.terms[1].letters, leading) ? 0 : 1]),
      result_(std::move(result)) {
  const Term* larger = dense_size(left) >= dense_size(right) ? &left : &right;
  for (const Term* term : {&left, &right}) {
    for (std::size_t n = 0; n < term->letters.size(); ++n) {
      const char letter = term->letters[n];
      if (has(result_, letter)) {
        sides[term == &left ? 0 : 1] += letter;
      } else if (term == larger) {
        sides[2] += letter;
      } else {
        continue;
      }
      letters_ += letter;
      axes_.push_back(term->tensor.shape().axes[n].get());
    }
  }
}

Tuple Matrices::tuple(const Block& block, const std::string& letters) const {
  Tuple result = 0;
  for (std::size_t n = 0; n < letters.size(); ++n) {
    result |= static_cast<Tuple>(block[n]) << (bits * number_of(letters[n]));
  }
  return result;
}

Block Matrices::block(Tuple tuple, const std::string& letters) const {
  Block result{};
  for (std::size_t n = 0; n < letters.size(); ++n) result[n] = tile(tuple, letters[n]);
  return result;
}

void Matrices::sort(std::vector<Tuple>& tuples) const {
  const auto interleaved = [&](Tuple tuple) {
    Tuple key = 0;
    for (std::size_t bit = bits; bit-- > 0;) {
      for (std::size_t n = letters_.size(); n-- > 0;)
        key = 2 * key + (tuple >> (bits * n + bit)) % 2;
    }
    return key;
  };
  std::vector<std::pair<Tuple, Tuple>> keyed;
  for (const Tuple tuple : tuples) keyed.emplace_back(interleaved(tuple), tuple);
  std::ranges::sort(keyed);
  for (std::size_t n = 0; n < tuples.size(); ++n) tuples[n] = keyed[n].second;
}

std::vector<Matrices::Rectangle> Matrices::cover(std::span<const Block> blocks) const {
  std::vector<Tuple> inner{0};
  for (const char letter : sides[2]) {
    for (const Tuple fewer : std::exchange(inner, {})) {
      for (int n = 0; n < std::ssize(axis(letter).tiles); ++n) {
        inner.push_back(fewer | tuple({n}, {letter}));
      }
    }
  }
  sort(inner);
  Kinds row_kinds(*this, left, inner);
  Kinds column_kinds(*this, right, inner);

  // Rows share a rectangle if they are of one kind, and want the same columns of one kind.
  std::map<std::pair<Tuple, int>, std::vector<Tuple>> wanted;
  for (const Block& each : blocks) {
    const Tuple whole = tuple(each, result_);
    const Tuple row = tuple(block(whole, sides[0]), sides[0]);
    wanted[{row, column_kinds.of(whole ^ row)}].push_back(whole ^ row);
  }
  std::map<std::tuple<int, int, std::vector<Tuple>>, std::vector<Tuple>> groups;
  for (auto& [key, columns] : wanted) {
    std::ranges::sort(columns);
    groups[{row_kinds.of(key.first), key.second, std::move(columns)}].push_back(key.first);
  }

  std::vector<Rectangle> rectangles;
  for (auto& [key, rows] : groups) {
    const auto& [row_kind, column_kind, columns] = key;
    Rectangle& rectangle = rectangles.emplace_back(Rectangle{std::move(rows), columns, {}});
    sort(rectangle.rows);
    sort(rectangle.columns);
    for (std::size_t n = 0; n < inner.size(); ++n) {
      if (row_kinds.patterns[row_kind][n] && column_kinds.patterns[column_kind][n]) {
        rectangle.inner.push_back(inner[n]);
      }
    }
  }
  return rectangles;
}

double flop(const Contraction& contraction) {
  const Shape& shape = contraction.result.tensor.shape();
  return flop_of(contraction.value, contraction.result.letters, shape.planes,
                 shape.stored_blocks());
}

double flop(const Table& table) {
  double sum = 0;
  for (const Contraction& row : table) sum += flop(row);
  return sum;
}

}  // namespace tercet::tensor
