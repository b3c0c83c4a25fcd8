#include "input/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "input/file_names.hpp"
#include "input/files.hpp"
#include "input/record.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet {

/// A tensor is the file SET + `ending`, or the `component` of the file SET.
struct TensorName {
  std::vector<std::string> sets;
  std::string ending;
  std::string component;  ///< Empty if it is never one.
};

namespace {

namespace fs = std::filesystem;

const std::string all_states(file_name_of(Tensor::eps_h).set);

TensorName name_of(Tensor tensor) {
  const FileName& file = file_name_of(tensor);
  TensorName name{{std::string(file.set)}, std::string(file.component), ""};
  if (is_energy(tensor)) name.sets = {all_states + "Sliced", "Sliced" + all_states, all_states};
  if (spins_of(tensor) != Spins::none)
    name.ending += fmt::format("_{}", suffix_of(spins_of(tensor)));
  if (!file.component.empty()) name.component = lower_case(name.ending);
  return name;
}

}  // namespace

std::string header_name(Tensor tensor) {
  const TensorName name = name_of(tensor);
  return name.sets.back() + name.ending + ".yaml";
}

Catalogue::Catalogue(fs::path folder, Watch& watch) : folder_(std::move(folder)), watch_(watch) {
  std::error_code error;
  for (fs::directory_iterator file(folder_, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    files_.emplace(lower_case(file->path().filename().string()), file->path());
  }
  if (error) {
    throw InputError(fmt::format("{}: expected a folder of cc4s tensors, but cannot list it: {}",
                                 folder_.string(), error.message()));
  }
}

std::optional<fs::path> Catalogue::listing(Tensor tensor) {
  const std::vector<Place> found = places(name_of(tensor));
  if (found.empty()) return {};
  return found.front().header;
}

std::optional<fs::path> Catalogue::elements_of(Tensor tensor) const {
  const TensorName name = name_of(tensor);
  for (const std::string& set : name.sets) {
    for (const std::string& stem : {set + name.ending, set + ".components." + name.component}) {
      const std::vector<fs::path> files = files_named(stem + ".elements");
      if (!files.empty()) return files.front();
    }
  }
  return {};
}

std::vector<TensorEntry> Catalogue::entries(Tensor tensor) {
  const bool has_unit = !is_intermediate(tensor) && !is_about_labels(tensor);
  std::vector<TensorEntry> found;
  for (const Place& place : places(name_of(tensor))) {
    found.push_back(entry(place, has_unit ? Unit::required : Unit::ignored));
  }
  return found;
}

std::vector<TensorEntry> Catalogue::hphh_entries() {
  std::vector<TensorEntry> found;
  for (const Place& place : places({name_of(Tensor::j_hhhp).sets, "HPHH", "hphh"})) {
    found.push_back(hhhp_from(entry(place, Unit::ignored)));
  }
  return found;
}

std::vector<TensorEntry> Catalogue::all_state_entries() {
  std::vector<TensorEntry> found;
  for (const fs::path& header : headers_named(all_states)) {
    if (!parsed(header).is_set()) found.push_back(entry({header, ""}, Unit::required));
  }
  return found;
}

Calculation Catalogue::calculation() const {
  const std::vector<fs::path> files = headers_named("Calculation");
  if (files.size() > 1) {
    throw InputError(fmt::format("{} and {}: found two records of the calculation, expected one",
                                 files[0].string(), files[1].string()));
  }
  return files.empty() ? Calculation{} : read_calculation(watch_.add(files.front()));
}

std::string Catalogue::missing_text(Tensor tensor) const {
  const TensorName name = name_of(tensor);
  std::string text =
      fmt::format("{}: a tensor is missing: expected {}", folder_.string(), header_name(tensor));
  if (!name.component.empty()) {
    text += fmt::format(", or {}.yaml with the component {}", name.sets.front(), name.component);
  }
  if (tensor == Tensor::j_hhhp) text += ", or either with hphh";
  if (is_energy(tensor) && spins_of(tensor) == Spins::none)
    text += fmt::format(", or {}.yaml over all states", all_states);
  return text;
}

std::vector<Catalogue::Place> Catalogue::places(const TensorName& name) {
  const std::string& component = name.component;
  std::vector<Place> found;
  for (const std::string& set : name.sets) {
    for (const fs::path& header : headers_named(set + name.ending)) found.push_back({header, ""});
    // Beside sliced energies, the file of all states is not needed.
    if (component.empty() || (set == all_states && !found.empty())) continue;
    for (const fs::path& header : headers_named(set)) {
      if (is_set_with(header, component)) found.push_back({header, component});
    }
  }
  return found;
}

/// A name such as Fock.yaml may be any program's. It has to be a header only if it has elements.
bool Catalogue::is_set_with(const fs::path& header, const std::string& component) {
  try {
    return parsed(header).has_component(component);
  } catch (const InputError&) {
    const std::string elements = header.stem().string() + ".components." + component + ".elements";
    if (files_named(elements).empty()) return false;
    throw;
  }
}

/// Sorted, so that all ranks agree whatever order their listings came in.
std::vector<fs::path> Catalogue::files_named(const std::string& name) const {
  std::vector<fs::path> found;
  const auto range = files_.equal_range(lower_case(name));
  for (auto file = range.first; file != range.second; ++file) found.push_back(file->second);
  std::sort(found.begin(), found.end());
  return found;
}

std::vector<fs::path> Catalogue::headers_named(const std::string& stem) const {
  std::vector<fs::path> found = files_named(stem + ".yaml");
  for (const fs::path& file : files_named(stem + ".yml")) found.push_back(file);
  return found;
}

TensorEntry Catalogue::entry(const Place& place, Unit unit) {
  const HeaderFile& file = parsed(place.header);
  TensorEntry entry{file.header(unit, place.component), file.origin(place.component), {}};
  std::string stem = place.header.stem().string();
  if (!place.component.empty()) stem += ".components." + place.component;

  // The header's own spelling of the name comes first.
  entry.elements = folder_ / (stem + ".elements");
  const std::vector<fs::path> spellings = files_named(stem + ".elements");
  if (!spellings.empty() && std::ranges::count(spellings, entry.elements) == 0) {
    if (spellings.size() > 1) {
      throw InputError(fmt::format("{} and {}: found two files for one tensor, expected one",
                                   spellings[0].string(), spellings[1].string()));
    }
    entry.elements = spellings.front();
  }
  watch_.add(entry.elements);
  return entry;
}

const HeaderFile& Catalogue::parsed(const fs::path& header) {
  return parsed_.try_emplace(header, watch_.add(header)).first->second;
}

}  // namespace tercet
