#include "input/labels.hpp"

#include <fmt/format.h>

#include <cmath>

#include "input/parts.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

std::vector<int> read_integers(Source& source, Tensor tensor, Index least, Index most) {
  const Box all{{}, extents(tensor, source.sizes())};
  if (all.size() == 0) return {};
  const std::optional<TensorInfo> info = source.find(tensor);
  if (!info) throw InputError("the input has a group, but lacks " + tensor_description(tensor));
  if (info->is_complex)
    throw InputError(info->name + ": found complex numbers, expected whole ones");
  std::vector<double> values(all.size());
  source.read(tensor, all, values);
  std::vector<int> integers;
  for (const double value : values) {
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most)) {
      throw InputError(fmt::format(
          "{}: found {} at [{}] (counted from 0), expected a whole number from {} to {}",
          info->name, value, integers.size(), least, most));
    }
    integers.push_back(static_cast<int>(value));
  }
  return integers;
}

}  // namespace

Labels read_labels(Source& source) {
  const Sizes sizes = source.sizes();
  Labels labels = Labels::none(sizes);
  if (sizes.factors > 0) {
    const std::vector<int> orders = read_integers(source, Tensor::group, 1, max_labels);
    labels.group = checked_group(orders, source.find(Tensor::group).value().name);
    for (int set = 0; set < sizes.sets(); ++set) {
      const auto read = [&](Tensor role) {
        const Tensor tensor = blocks_of(role, sizes.reference)[set];
        return read_integers(source, tensor, 0, labels.group.size() - 1);
      };
      labels.occupied[set] = read(Tensor::labels_h);
      labels.virtuals[set] = read(Tensor::labels_p);
    }
  }
  for (const Tensor tensor : tensors_of(sizes.reference)) {
    const std::optional<TensorInfo> info = source.find(tensor);
    if (!info || !info->packed_length || info->own_parts) continue;
    const Index expected = Parts::allowed(tensor, labels).elements();
    if (*info->packed_length == expected) continue;
    throw InputError(fmt::format(
        "{}: found {} elements along one index, expected {}: the blocks that the labels allow",
        info->name, *info->packed_length, expected));
  }
  return labels;
}

}  // namespace tercet
