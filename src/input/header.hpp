#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/index.hpp"
#include "input/yaml_tree.hpp"

namespace tercet {

constexpr std::size_t max_dimensions = 16;

/// What a cc4s header says of one tensor.
struct Header {
  std::vector<Index> lengths;
  bool is_complex = false;
  bool is_text = false;
  bool row_major = false;
  double unit = 1;
  std::optional<double> fermi_energy;  ///< In the tensor's own unit.
  bool half_grid = false;
};

/// cc4s leaves the unit of some tensors uninitialised.
enum class Unit { required, ignored };

/// The header of a file that holds one `Tensor`. Throws InputError.
Header tensor_header(const YamlTree& file, Unit unit);

/// Throws InputError if the file describes neither a `TensorSet` nor a `Tensor`.
bool is_tensor_set(const YamlTree& file);

/// Whether the file is a set that lists the component, in any letter case. Throws likewise.
bool has_component(const YamlTree& file, std::string_view component);

/// The header of a component that the set has. Throws InputError.
Header component_header(const YamlTree& file, std::string_view component, Unit unit);

}  // namespace tercet
