#include "support/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <tuple>
#include <utility>

#include "input/shape.hpp"

namespace tercet::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double distance(Arrays::Value x, Arrays::Value y) {
  const double result = std::abs(x - y);
  return std::isnan(result) ? infinity : result;
}

}  // namespace

Arrays::Arrays(Source& source) : sizes_(source.sizes()), is_physical_(source.is_physical()) {
  for (const Tensor tensor : tensors_of(source)) {
    const TensorInfo info = source.find(tensor).value();
    const Box whole{{}, extents(tensor, sizes_)};
    arrays_[tensor] = {info.is_complex, whole.extent, std::vector<Value>(whole.size())};
    const std::vector<Value> values =
        read_values(source, tensor, {{}, stored_extents(tensor, info, sizes_)});
    auto value = values.begin();
    for (const Axes& indices : info.packed_length ? allowed_indices(tensor, read_labels(source))
                                                  : indices_of(whole, info.row_major)) {
      at(tensor, indices) = *value++;
    }
  }
}

void Arrays::set_labels(const Labels& labels) {
  sizes_.factors = std::ssize(labels.group.orders());
  for (const Tensor tensor : tercet::tensors_of(sizes_.reference)) {
    if (!is_about_labels(tensor)) continue;
    const std::span<const int> numbers =
        tensor == Tensor::group ? labels.group.orders() : labels.along(tensor, 0);
    erase(tensor);
    if (sizes_.factors > 0) assign(tensor, [&](const Axes& at) { return numbers[at[0]]; });
  }
}

void Arrays::set_packed(bool packed) {
  packed_.clear();
  if (!packed) return;
  const Labels labels = read_labels(*this);
  for (const Tensor tensor : tercet::tensors_of(sizes_.reference)) {
    if (index_count(tensor) == 4) packed_[tensor] = allowed_indices(tensor, labels);
  }
}

// Or the linker takes the map's functions from a test, where they are not optimised.
[[gnu::flatten]] Arrays::Value& Arrays::at(Tensor tensor, const Axes& indices) {
  Array& array = arrays_.at(tensor);
  const Axes& n = array.extent;
  const Index offset = indices[0] + n[0] * (indices[1] + n[1] * (indices[2] + n[2] * indices[3]));
  return array.values.at(static_cast<std::size_t>(offset));
}

void Arrays::assign(Tensor tensor, const std::function<Value(const Axes&)>& value) {
  Array array{false, extents(tensor, sizes_), {}};
  for (const Axes& indices : indices_of({{}, array.extent}, false)) {
    array.values.push_back(value(indices));
    array.is_complex = array.is_complex || array.values.back().imag() != 0;
  }
  arrays_[tensor] = std::move(array);
}

void Arrays::for_each(const std::function<void(Tensor, const Axes&, Value&)>& visit) {
  for (auto& [tensor, array] : arrays_) {
    if (is_about_labels(tensor)) continue;
    auto value = array.values.begin();
    for (const Axes& indices : indices_of({{}, array.extent}, false))
      visit(tensor, indices, *value++);
  }
}

double Arrays::largest_difference(const Arrays& other, Tensor tensor) const {
  if (!find(tensor) || !other.find(tensor)) return infinity;
  if (extents(tensor, sizes_) != extents(tensor, other.sizes_)) return infinity;
  double largest = 0;
  auto theirs = other.arrays_.at(tensor).values.begin();
  for (const Value ours : arrays_.at(tensor).values) {
    largest = std::max(largest, distance(ours, *theirs++));
  }
  return largest;
}

std::optional<TensorInfo> Arrays::find(Tensor tensor) const {
  if (!arrays_.contains(tensor)) return {};
  const bool is_complex = arrays_.at(tensor).is_complex;
  if (!packed_.contains(tensor)) return TensorInfo{"the arrays", is_complex, row_major_};
  return TensorInfo{"the arrays", is_complex, false, std::ssize(packed_.at(tensor))};
}

void Arrays::read(Tensor tensor, const Box& box, std::span<double> values) {
  const bool is_complex = arrays_.at(tensor).is_complex;
  const bool is_packed = packed_.contains(tensor);
  auto out = values.begin();
  for (const Axes& indices : indices_of(box, row_major_)) {
    const Value value = at(tensor, is_packed ? packed_.at(tensor).at(indices[0]) : indices);
    *out++ = value.real();
    if (is_complex) *out++ = value.imag();
  }
  elements_read_ += box.size();
}

std::vector<SyntheticInput> every_kind_of_input() {
  std::vector<SyntheticInput> all;
  for (SyntheticInput input : {SyntheticInput{.no = 3, .nv = 5},
                               {.no = 3, .nv = 5, .unpaired = 1},
                               {.no = 4, .nv = 5, .spin_orbitals = true}}) {
    for (const std::vector<int>& group : {std::vector<int>{}, {3}, {2, 2}}) {
      input.group = group;
      for (const Index naux : {0, 9}) {
        input.naux = naux;
        for (const bool is_complex : {false, true}) {
          input.is_complex = is_complex;
          all.push_back(input);
        }
      }
    }
  }
  return all;
}

std::vector<Tensor> tensors_of(const Source& source) {
  std::vector<Tensor> tensors;
  for (const Tensor tensor : tercet::tensors_of(source.sizes().reference)) {
    if (source.find(tensor)) tensors.push_back(tensor);
  }
  return tensors;
}

std::vector<Axes> indices_of(const Box& box, bool row_major) {
  const Axes& first = box.begin;
  std::vector<Axes> all;
  for (Index r = first[3]; r < first[3] + box.extent[3]; ++r) {
    for (Index s = first[2]; s < first[2] + box.extent[2]; ++s) {
      for (Index q = first[1]; q < first[1] + box.extent[1]; ++q) {
        for (Index p = first[0]; p < first[0] + box.extent[0]; ++p) all.push_back({p, q, s, r});
      }
    }
  }
  if (row_major) std::sort(all.begin(), all.end());
  return all;
}

std::vector<Axes> allowed_indices(Tensor tensor, const Labels& labels) {
  const auto label = [&](const Axes& at, std::size_t axis) {
    return labels.along(tensor, axis)[at[axis]];
  };
  Box whole;
  for (std::size_t axis = 0; axis < 4; ++axis)
    whole.extent[axis] = std::ssize(labels.along(tensor, axis));
  std::map<std::tuple<Label, Label, Label>, std::vector<Axes>> blocks;
  for (const Axes& at : indices_of(whole, false)) {
    const Group& group = labels.group;
    if (group.add(label(at, 0), label(at, 1)) != group.add(label(at, 2), label(at, 3))) continue;
    blocks[{label(at, 2), label(at, 1), label(at, 0)}].push_back(at);
  }
  std::vector<Axes> all;
  for (const auto& [key, block] : blocks) all.insert(all.end(), block.begin(), block.end());
  return all;
}

std::vector<Arrays::Value> read_values(Source& source, Tensor tensor, const Box& box) {
  const bool is_complex = source.find(tensor).value().is_complex;
  const auto size = static_cast<std::size_t>(box.size());
  std::vector<double> parts(is_complex ? 2 * size : size, std::nan(""));
  source.read(tensor, box, parts);
  std::vector<Arrays::Value> values(size);
  for (std::size_t n = 0; n < size; ++n) {
    values[n] = is_complex ? Arrays::Value(parts[2 * n], parts[2 * n + 1]) : parts[n];
  }
  return values;
}

double largest_error_in_boxes(Source& source, Arrays& expected, Tensor tensor) {
  std::mt19937_64 random(1);
  const auto below = [&](Index n) {
    return std::uniform_int_distribution<Index>(0, n - 1)(random);
  };
  const TensorInfo info = source.find(tensor).value();
  double largest = 0;
  for (int trial = 0; trial < 12; ++trial) {
    Box box{{}, stored_extents(tensor, info, source.sizes())};
    if (box.size() == 0) break;
    for (std::size_t axis = 0; axis < box.extent.size(); ++axis) {
      if (trial == 0 || below(3) == 0) continue;
      box.begin[axis] = below(box.extent[axis]);
      box.extent[axis] = 1 + below(box.extent[axis] - box.begin[axis]);
    }
    const std::vector<Arrays::Value> values = read_values(source, tensor, box);
    auto value = values.begin();
    for (const Axes& indices : indices_of(box, info.row_major)) {
      const Arrays::Value right = info.packed_length ? read_values(expected, tensor, {indices})[0]
                                                     : expected.at(tensor, indices);
      largest = std::max(largest, distance(*value++, right));
    }
  }
  return largest;
}

}  // namespace tercet::test
