#include "schema/tables.hpp"

#include <fmt/ranges.h>

#include <map>

#include "input/file_names.hpp"
#include "method/corrections.hpp"

namespace tercet {
namespace {

using Row = std::map<std::string_view, std::string>;

std::string names_of(const std::vector<Tensor>& tensors) {
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), tensor_name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::map<std::string_view, std::vector<Row>> all_tables() {
  std::map<std::string_view, std::vector<Row>> tables;
  for (const CorrectionSpec& spec : correction_specs()) {
    tables["methods"].push_back(
        {{"word", spec.word}, {"parent", spec.parent}, {"tensors", names_of(spec.own_tensors())}});
  }
  for (const TensorSpec& spec : tensor_specs) {
    if (is_derivative(spec.tensor)) continue;
    const FileName& file = file_name_of(spec.tensor);
    tables["tensors"].push_back(
        {{"name", std::string(spec.name)},
         {"indices", std::string(spec.indices)},
         {"file", fmt::format("{}{}", file.set, file.component)},
         {"blocks", names_of(blocks_of(spec.tensor, Reference::unrestricted))}});
  }
  return tables;
}

}  // namespace

const char* table_entry(std::string_view table, int row, std::string_view column) {
  static const auto tables = all_tables();
  if (!tables.contains(table) || row < 0 || row >= std::ssize(tables.at(table))) return nullptr;
  const Row& entries = tables.at(table)[row];
  return entries.contains(column) ? entries.at(column).c_str() : nullptr;
}

}  // namespace tercet
