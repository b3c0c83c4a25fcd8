#include "input/bare_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "input/file_names.hpp"
#include "input/shape.hpp"
#include "input/tensor_file.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

/// A header that lies beside a file of elements.
struct Sidecar {
  TensorEntry entry;           ///< With the unit 1.
  std::optional<double> unit;  ///< What the header gives, if that can be read.
};

/// The path itself, and then each link's target.
std::vector<fs::path> names_of(const fs::path& file) {
  constexpr std::size_t most_links = 40;  // Linux's limit. A loop is reported when it is opened.
  std::vector<fs::path> names{file};
  while (names.size() <= most_links) {
    std::error_code error;
    const fs::path target = fs::read_symlink(names.back(), error);
    if (error) break;
    names.push_back(names.back().parent_path() / target);
  }
  return names;
}

/// The stem's own spelling comes first: in another case, it may be the name of another tensor.
std::vector<fs::path> headers_named(const fs::path& folder, const std::string& stem) {
  std::vector<fs::path> found;
  std::error_code error;
  for (const char* extension : {".yaml", ".yml"}) {
    const fs::path header = folder / (stem + extension);
    if (fs::exists(fs::symlink_status(header, error))) found.push_back(header);
  }
  if (!found.empty()) return found;

  const std::string wanted = lower_case(stem);
  for (fs::directory_iterator file(folder.empty() ? "." : folder, error);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    const std::string name = lower_case(file->path().filename().string());
    if (name == wanted + ".yaml" || name == wanted + ".yml") found.push_back(file->path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

Sidecar read_sidecar(const fs::path& header, const std::string& component,
                     const fs::path& elements) {
  const HeaderFile file(header);
  const TensorEntry entry{file.header(Unit::ignored, component), file.origin(component), elements};
  try {
    return {entry, file.header(Unit::required, component).unit};
  } catch (const InputError&) {
    return {entry, {}};
  }
}

auto layout(const Sidecar& sidecar) {
  const Header& header = sidecar.entry.header;
  return std::tie(header.lengths, header.is_complex, header.is_text, header.row_major);
}

/// NAME.yaml or NAME.yml, in any letter case, describes NAME.elements and
/// NAME.components.PART.elements. They are looked for beside `elements` and, if that is a link,
/// beside each file that it leads to. Throws InputError if one is unsound, or two differ in layout.
std::vector<Sidecar> find_sidecars(const fs::path& elements, Watch& watch) {
  constexpr std::string_view infix = ".components.";
  std::vector<Sidecar> found;
  for (const fs::path& name : names_of(elements)) {
    if (lower_case(name.extension().string()) != ".elements") continue;
    const std::string stem = name.stem().string();
    const std::size_t split = lower_case(stem).rfind(infix);
    const std::string component =
        split == std::string::npos ? "" : stem.substr(split + infix.size());
    for (const fs::path& header : headers_named(name.parent_path(), stem.substr(0, split))) {
      found.push_back(read_sidecar(watch.add(header), component, elements));
      if (layout(found.back()) == layout(found.front())) continue;
      throw InputError(fmt::format("{} and {}: found two different headers for {}, expected one",
                                   found.front().entry.origin, found.back().entry.origin,
                                   elements.string()));
    }
  }
  return found;
}

void check_complete(const BareFiles& files, const Needs& needs) {
  std::vector<Tensor> roles = needs.roles;
  roles.insert(roles.end(), stored_integrals.begin(), stored_integrals.end());
  if (needs.integrals == Integrals::vertex) roles.push_back(Tensor::vertex);
  std::vector<std::string_view> missing;
  for (const Tensor role : roles) {
    if (file_name_of(role).atrip_flag.empty()) {
      throw InputError("this run needs a folder: atrip's files cannot hold " +
                       tensor_description(role));
    }
    if (!files.paths.contains(role)) missing.push_back(file_name_of(role).atrip_flag);
  }
  if (missing.empty()) return;
  throw InputError(
      fmt::format("a tensor is missing: expected a file for {} as well", fmt::join(missing, ", ")));
}

/// The energy is a ratio of these, so it is in the files' unit only if they have one unit.
bool sets_the_unit(Tensor tensor) { return is_energy(tensor) || is_integral(tensor); }

void check_one_unit(const std::vector<Sidecar>& sidecars) {
  constexpr double tolerance = 1e-6;  // Some writers give the eV to seven decimals.
  const Sidecar* first = nullptr;
  for (const Sidecar& sidecar : sidecars) {
    if (!sidecar.unit) continue;
    if (first == nullptr) first = &sidecar;
    const double expected = first->unit.value_or(1);
    if (std::abs(*sidecar.unit - expected) <= tolerance * expected) continue;
    throw InputError(fmt::format(
        "{} and {}: found the units {} and {}, expected one unit, as atrip's flags take the "
        "numbers as they are; give tercet the folder, and it converts them",
        first->entry.origin, sidecar.entry.origin, expected, *sidecar.unit));
  }
}

TensorEntry entry_from_flags(const BareFiles& files, Tensor tensor, const Sizes& sizes) {
  const Axes lengths = extents(tensor, sizes);
  Header header;
  header.lengths.assign(lengths.data(), lengths.data() + index_count(tensor));
  header.is_complex = files.is_complex && !is_energy(tensor);
  return {header, "--no, --nv and --complex", files.paths.at(tensor)};
}

}  // namespace

BareInput open_bare_files(const BareFiles& files, const Needs& needs) {
  constexpr std::string_view sizes_origin = "--no and --nv";
  OpenTensors open;
  open.sizes = {.no = files.no, .nv = files.nv};
  check_limits(open.sizes, sizes_origin);
  check_complete(files, needs);

  bool has_headers = false;
  std::vector<Sidecar> of_one_unit;
  for (const auto& [tensor, path] : files.paths) {
    const std::vector<Sidecar> sidecars = find_sidecars(open.watch.add(path), open.watch);
    has_headers = has_headers || !sidecars.empty();
    if (sets_the_unit(tensor))
      of_one_unit.insert(of_one_unit.end(), sidecars.begin(), sidecars.end());
    TensorEntry entry =
        sidecars.empty() ? entry_from_flags(files, tensor, open.sizes) : sidecars.front().entry;
    if (tensor == Tensor::j_hhhp && files.is_hphh) {
      entry.is_adjoint = true;
      if (!sidecars.empty()) entry = hhhp_from(entry);
    }
    check_shape(entry, tensor, open.sizes, sizes_origin);
    open.files.emplace(tensor, TensorFile(tensor, entry));
  }
  check_one_unit(of_one_unit);

  BareInput input{source_of(std::move(open)), {}};
  if (has_headers) {
    input.notices.emplace_back(
        "the headers beside the files give their layout only: the energy is in the files' own "
        "unit");
  }
  return input;
}

}  // namespace tercet
