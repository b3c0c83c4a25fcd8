#include "input/bare_files.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "input/file_source.hpp"
#include "input/files.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

struct Flag {
  Tensor tensor;
  std::string_view name;
  bool is_for_ct = false;
};

constexpr std::array<Flag, 9> flags{{{Tensor::eps_h, "--ei"},
                                     {Tensor::eps_p, "--ea"},
                                     {Tensor::t1, "--Tph"},
                                     {Tensor::t2, "--Tpphh"},
                                     {Tensor::v_pphh, "--Vpphh"},
                                     {Tensor::v_hhhp, "--Vhhhp"},
                                     {Tensor::v_ppph, "--Vppph"},
                                     {Tensor::j_hhhp, "--Jhhhp", true},
                                     {Tensor::j_ppph, "--Jppph", true}}};

void check_complete(const BareFiles& files) {
  const bool ct =
      files.ct || files.paths.contains(Tensor::j_hhhp) || files.paths.contains(Tensor::j_ppph);
  std::string missing;
  for (const Flag& flag : flags) {
    if (files.paths.contains(flag.tensor) || (flag.is_for_ct && !ct)) continue;
    missing += fmt::format("{}{}", missing.empty() ? "" : ", ", flag.name);
  }
  if (missing.empty()) return;
  throw InputError(fmt::format("a tensor is missing: expected a file for {} as well", missing));
}

/// NAME.yaml describes NAME.elements, and NAME.components.PART.elements.
std::optional<TensorEntry> entry_from_header(const fs::path& elements) {
  if (lower_case(elements.extension().string()) != ".elements") return {};
  constexpr std::string_view infix = ".components.";
  const std::string stem = elements.stem().string();
  const std::size_t split = lower_case(stem).rfind(infix);
  const fs::path header = elements.parent_path() / (stem.substr(0, split) + ".yaml");
  if (std::error_code error; !fs::exists(fs::symlink_status(header, error))) return {};

  const YamlTree file(header);
  if (split == std::string::npos) {
    return TensorEntry{tensor_header(file, Unit::ignored), file.name(), elements};
  }
  const std::string component = stem.substr(split + infix.size());
  return TensorEntry{component_header(file, component, Unit::ignored),
                     fmt::format("{} (component {})", file.name(), component), elements};
}

TensorEntry entry_from_flags(const BareFiles& files, Tensor tensor, const Sizes& sizes) {
  const Axes lengths = extents(tensor, sizes);
  Header header;
  header.lengths.assign(lengths.data(), lengths.data() + index_count(tensor));
  header.is_complex = files.is_complex && !is_energy(tensor);
  return {header, "--no, --nv and --complex", files.paths.at(tensor)};
}

}  // namespace

BareInput open_bare_files(const BareFiles& files) {
  constexpr std::string_view sizes_origin = "--no and --nv";
  OpenTensors open;
  open.sizes = {.no = files.no, .nv = files.nv};
  check_limits(open.sizes, sizes_origin);
  check_complete(files);

  bool has_headers = false;
  for (const auto& [tensor, path] : files.paths) {
    const std::optional<TensorEntry> described = entry_from_header(path);
    has_headers = has_headers || described.has_value();
    const TensorEntry entry = described.value_or(entry_from_flags(files, tensor, open.sizes));
    check_shape(entry, tensor, open.sizes, sizes_origin);
    open.files.emplace(tensor, TensorFile(entry));
  }

  BareInput input{std::make_unique<FileSource>(std::move(open)), {}};
  if (has_headers) {
    input.notices.emplace_back(
        "the headers beside the files give their layout only: the energy is in the files' own "
        "unit");
  }
  return input;
}

}  // namespace tercet
