#include "support/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

namespace tercet::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double distance(Arrays::Value x, Arrays::Value y) {
  const double result = std::abs(x - y);
  return std::isnan(result) ? infinity : result;
}

}  // namespace

Arrays::Arrays(Source& source) : sizes_(source.sizes()) {
  for (const Tensor tensor : tensors_of(source)) {
    const TensorInfo info = source.find(tensor).value();
    const Box whole{{}, extents(tensor, sizes_)};
    const std::vector<Value> values = read_values(source, tensor, whole);
    arrays_[tensor] = {info.is_complex, values};
    auto value = values.begin();
    for (const Axes& indices : indices_of(whole, info.row_major)) at(tensor, indices) = *value++;
  }
}

Arrays::Value& Arrays::at(Tensor tensor, const Axes& indices) {
  const Axes n = extents(tensor, sizes_);
  const Index offset = indices[0] + n[0] * (indices[1] + n[1] * (indices[2] + n[2] * indices[3]));
  return arrays_.at(tensor).values.at(static_cast<std::size_t>(offset));
}

void Arrays::assign(Tensor tensor, const std::function<Value(const Axes&)>& value) {
  Array array;
  for (const Axes& indices : indices_of({{}, extents(tensor, sizes_)}, false)) {
    array.values.push_back(value(indices));
    array.is_complex = array.is_complex || array.values.back().imag() != 0;
  }
  arrays_[tensor] = std::move(array);
}

void Arrays::for_each(const std::function<void(Tensor, const Axes&, Value&)>& visit) {
  for (auto& [tensor, array] : arrays_) {
    auto value = array.values.begin();
    for (const Axes& indices : indices_of({{}, extents(tensor, sizes_)}, false))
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
  return TensorInfo{"the arrays", arrays_.at(tensor).is_complex, row_major_};
}

void Arrays::read(Tensor tensor, const Box& box, std::span<double> values) {
  const bool is_complex = arrays_.at(tensor).is_complex;
  auto out = values.begin();
  for (const Axes& indices : indices_of(box, row_major_)) {
    const Value value = at(tensor, indices);
    *out++ = value.real();
    if (is_complex) *out++ = value.imag();
  }
  elements_read_ += box.size();
}

std::vector<Tensor> tensors_of(const Source& source) {
  std::vector<Tensor> tensors;
  for (int n = 0; n <= static_cast<int>(Tensor::vertex); ++n) {
    if (source.find(static_cast<Tensor>(n))) tensors.push_back(static_cast<Tensor>(n));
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
  double largest = 0;
  for (int trial = 0; trial < 12; ++trial) {
    Box box{{}, extents(tensor, source.sizes())};
    for (std::size_t axis = 0; axis < box.extent.size(); ++axis) {
      if (trial == 0 || below(3) == 0) continue;
      box.begin[axis] = below(box.extent[axis]);
      box.extent[axis] = 1 + below(box.extent[axis] - box.begin[axis]);
    }
    const std::vector<Arrays::Value> values = read_values(source, tensor, box);
    auto value = values.begin();
    for (const Axes& indices : indices_of(box, source.find(tensor)->row_major)) {
      largest = std::max(largest, distance(*value++, expected.at(tensor, indices)));
    }
  }
  return largest;
}

}  // namespace tercet::test
