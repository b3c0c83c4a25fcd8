#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "input/tensor_file.hpp"

namespace tercet {

/// A header that lies beside a file of elements.
struct Sidecar {
  TensorEntry entry;           ///< With the unit 1.
  std::optional<double> unit;  ///< What the header gives, if that can be read.
};

/// NAME.yaml or NAME.yml, in any letter case, describes NAME.elements and
/// NAME.components.PART.elements. They are looked for beside `elements` and, if that is a link,
/// beside each file that it leads to. Throws InputError if one is unsound, or two differ in layout.
std::vector<Sidecar> find_sidecars(const std::filesystem::path& elements);

}  // namespace tercet
