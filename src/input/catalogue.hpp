#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "input/source.hpp"
#include "input/tensor_file.hpp"
#include "input/yaml_tree.hpp"

namespace tercet {

/// Finds tensors in a folder by the names that cc4s gives them, in any letter case. It opens only
/// the headers that it is asked about, so other files in the folder cannot be an error.
class Catalogue {
 public:
  /// Every member throws InputError at a folder or a header that it cannot read.
  explicit Catalogue(std::filesystem::path folder);

  /// Whether the folder names the tensor, sound or not.
  [[nodiscard]] bool lists(Tensor tensor);

  /// Every copy of the tensor, as a file of its own or as a component of a set.
  [[nodiscard]] std::vector<TensorEntry> entries(Tensor tensor);

  /// Every copy of the orbital energies of all states.
  [[nodiscard]] std::vector<TensorEntry> all_state_entries();

  /// Says that the tensor is missing, and under which names it was looked for.
  [[nodiscard]] std::string missing_text(Tensor tensor) const;

 private:
  /// A header, and the component in it if it is a set.
  struct Place {
    std::filesystem::path header;
    std::string component;
  };

  [[nodiscard]] std::vector<Place> places(Tensor tensor);
  [[nodiscard]] bool is_set_with(const std::filesystem::path& header, const std::string& component);
  [[nodiscard]] std::vector<std::filesystem::path> files_named(const std::string& name) const;
  [[nodiscard]] std::vector<std::filesystem::path> headers_named(const std::string& stem) const;
  [[nodiscard]] TensorEntry entry(const Place& place, Unit unit);
  const YamlTree& tree(const std::filesystem::path& header);

  std::filesystem::path folder_;
  std::multimap<std::string, std::filesystem::path> files_;  ///< By their names in lower case.
  std::map<std::filesystem::path, YamlTree> trees_;
};

}  // namespace tercet
