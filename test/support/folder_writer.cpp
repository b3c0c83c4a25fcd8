#include "support/folder_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "input/box_walk.hpp"
#include "input/file_names.hpp"
#include "input/files.hpp"
#include "input/shape.hpp"
#include "support/files.hpp"

namespace tercet::test {
namespace {

double unit_of(Tensor tensor, const FolderStyle& style) {
  if (tensor == Tensor::j_hhhp) tensor = Tensor::v_hhhp;
  if (tensor == Tensor::j_ppph) tensor = Tensor::v_ppph;
  if (style.units.contains(tensor)) return style.units.at(tensor);
  const Tensor role = role_of(tensor);
  if (is_amplitude(role) || is_about_labels(role)) return 1;
  return role == Tensor::vertex ? std::sqrt(style.unit) : style.unit;
}

std::string header_text(Source& source, Tensor tensor, const FolderStyle& style,
                        const std::string& indent) {
  const TensorInfo info = source.find(tensor).value();
  std::string text;
  const auto line = [&](const std::string& words) { text += indent + words + "\n"; };
  line("version: 100");
  line("type: Tensor");
  line(info.is_complex ? "scalarType: Complex64" : "scalarType: Real64");
  line("dimensions:");
  for (std::size_t axis = 0; axis < (info.packed_length ? 1 : index_count(tensor)); ++axis) {
    line(fmt::format("- length: {}", stored_extents(tensor, info, source.sizes())[axis]));
  }
  line("elements:");
  line(style.text ? "  type: TextFile" : "  type: IeeeBinaryFile");
  if (style.row_major && !info.packed_length) line("  rowMajor: 1");
  // cc4s leaves whatever was in memory as the unit of J.
  line(fmt::format("unit: {}", is_intermediate(tensor) ? 4.2e242 : unit_of(tensor, style)));
  if (tensor == Tensor::t2 && source.sizes().reference == Reference::spin_orbital) {
    line("metaData:");
    line("  spinOrbitals: 1");
  }
  if (role_of(tensor) == Tensor::vertex) {
    line("metaData:");
    line(source.sizes().half_grid ? "  halfGrid: 1" : "  halfGrid: 0");
  }
  return text;
}

/// The largest box from element `first` on that lies in one piece in the file, up to some 16 MB.
Box slab_at(const Axes& lengths, bool row_major, Index first) {
  Box slab{nth_element_of({{}, lengths}, row_major, first)};
  Index room = 2 * MiB;
  for (const std::size_t axis : axis_order(row_major)) {
    slab.extent[axis] = std::min(room, lengths[axis] - slab.begin[axis]);
    if (slab.extent[axis] < lengths[axis]) break;
    room /= lengths[axis];
  }
  return slab;
}

std::vector<double> read_in_order(Source& source, Tensor tensor, const Box& box, bool row_major) {
  const TensorInfo info = source.find(tensor).value();
  const Index parts = info.is_complex ? 2 : 1;
  std::vector<double> values(static_cast<std::size_t>(box.size() * parts));
  source.read(tensor, box, values);
  if (info.row_major == row_major) return values;
  std::vector<double> reordered(values.size());
  const Axes strides = dense_strides(box.extent, info.row_major);
  for (Index n = 0; n < box.size(); ++n) {
    const Index from = offset_of(nth_element_of({{}, box.extent}, row_major, n), strides);
    std::copy_n(values.data() + from * parts, parts, reordered.data() + n * parts);
  }
  return reordered;
}

void write_text(std::ostream& file, const std::vector<double>& values, bool is_complex) {
  for (std::size_t n = 0; n < values.size(); n += is_complex ? 2 : 1) {
    file << (is_complex ? fmt::format("({},{})\n", values[n], values[n + 1])
                        : fmt::format("{}\n", values[n]));
  }
}

void write_elements(Source& source, Tensor tensor, const FolderStyle& style,
                    const std::filesystem::path& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  const Box whole{{}, stored_extents(tensor, source.find(tensor).value(), source.sizes())};
  const double unit = unit_of(tensor, style);
  for (Index first = 0; first < whole.size();) {
    const Box slab = slab_at(whole.extent, style.row_major, first);
    std::vector<double> values = read_in_order(source, tensor, slab, style.row_major);
    for (double& value : values) value /= unit;
    if (style.text) {
      write_text(file, values, source.find(tensor)->is_complex);
    } else {
      file.write(reinterpret_cast<const char*>(values.data()),
                 static_cast<std::streamsize>(values.size() * sizeof(double)));
    }
    first += slab.size();
  }
  file.close();
}

}  // namespace

void write_folder(Source& source, const std::filesystem::path& folder, const FolderStyle& style) {
  std::filesystem::create_directories(folder);
  std::map<std::string, std::string> sets;
  for (const Tensor tensor : tensors_of(source.sizes().reference)) {
    if (!source.find(tensor) || (is_intermediate(tensor) && !style.intermediates)) continue;
    const FileName& file = file_name_of(tensor);
    const std::string component =
        std::string(file.component) + tensor_name(tensor).substr(spec_of(tensor).name.size());
    std::string stem = std::string(file.set) + component;
    if (style.sets && !file.component.empty() && role_of(tensor) != Tensor::fock_ph) {
      const std::string set(is_energy(tensor) ? "EigenEnergiesSliced" : file.set);
      sets[set] +=
          "  " + lower_case(component) + ":\n" + header_text(source, tensor, style, "    ");
      stem = set + ".components." + lower_case(component);
    } else {
      write_file(folder / (stem + ".yaml"), header_text(source, tensor, style, ""));
    }
    write_elements(source, tensor, style, folder / (stem + ".elements"));
  }
  for (const auto& [set, components] : sets) {
    write_file(folder / (set + ".yaml"), "type: TensorSet\ncomponents:\n" + components);
  }
}

}  // namespace tercet::test
