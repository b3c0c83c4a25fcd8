#include "input/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "method/tensors.hpp"

namespace tercet {
namespace {

void check_kind(const Field& tensor) {
  if (const Field type = tensor.at("type"); !type.is("Tensor")) type.refuse("Tensor");
  // A file of cc4s's own tests gives v1.0, and then 100.
  const std::vector<Field> versions = tensor.find_all("version", true);
  const auto is_known = [](const Field& version) { return version.equals(100); };
  if (!versions.empty() && std::ranges::none_of(versions, is_known)) versions.back().refuse("100");
  if (const auto condition = tensor.find("nonZeroCondition")) {
    condition->refuse("a dense tensor: block-sparse k-point tensors are not supported");
  }
  // Passed over, a flag that has lost its indent would give a wrong energy.
  if (const auto flag = tensor.find("rowMajor")) flag->refuse("that key under 'elements'");
  for (const char* key : {"halfGrid", "spinOrbitals"}) {
    if (const auto flag = tensor.find(key)) flag->refuse("that key under 'metaData'");
  }
}

Header parse(const Field& tensor, Unit unit) {
  check_kind(tensor);
  Header header;
  const std::vector<Field> dimensions = tensor.at("dimensions").items(max_dimensions);
  const Index limit = dimensions.size() == 1 ? max_packed_length : max_auxiliary;
  for (const Field& dimension : dimensions) {
    header.lengths.push_back(dimension.at("length").whole_number(0, limit));
  }
  header.is_complex = tensor.at("scalarType").choice("Real64", "Complex64");

  const Field elements = tensor.at("elements");
  header.is_text = elements.at("type").choice("IeeeBinaryFile", "TextFile");
  elements.allow_only("type", "rowMajor");
  if (const auto row_major = elements.find("rowMajor")) header.row_major = row_major->flag();

  if (unit == Unit::required) {
    const Field factor = tensor.at("unit");
    header.unit = factor.number();
    if (header.unit < 0 || !std::isnormal(header.unit)) factor.refuse("a positive factor");
  }
  if (const auto meta = tensor.find("metaData")) {
    if (const auto flag = meta->find("rowMajor")) flag->refuse("that key under 'elements'");
    if (const auto fermi = meta->find("fermiEnergy")) header.fermi_energy = fermi->number();
    if (const auto half_grid = meta->find("halfGrid")) header.half_grid = half_grid->flag();
    if (const auto flag = meta->find("spinOrbitals")) header.spin_orbitals = flag->flag();
  }
  return header;
}

}  // namespace

HeaderFile::HeaderFile(std::string_view text, std::string name)
    : name_(std::move(name)), root_(parse_yaml(text, name_)) {}

HeaderFile::HeaderFile(const std::filesystem::path& file)
    : HeaderFile(read_yaml(file), file.string()) {}

bool HeaderFile::is_set() const {
  return Field(name_, root_, "").at("type").choice("Tensor", "TensorSet");
}

bool HeaderFile::has_component(std::string_view component) const {
  return is_set() && Field(name_, root_, "").at("components").find(component).has_value();
}

Header HeaderFile::header(Unit unit, std::string_view component) const {
  const Field top(name_, root_, "");
  return parse(component.empty() ? top : top.at("components").at(component), unit);
}

std::string HeaderFile::origin(std::string_view component) const {
  return component.empty() ? name_ : fmt::format("{} (component {})", name_, component);
}

}  // namespace tercet
