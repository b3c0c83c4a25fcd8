#include "input/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "input/catalogue.hpp"
#include "input/files.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

/// Every rank compares the copies of a tensor, so that has to be quick.
constexpr Index max_compared_bytes = 256 * MiB;

bool is_link_to(const TensorEntry& x, const TensorEntry& y) {
  const auto meaning = [](const Header& h) {
    return std::tie(h.is_complex, h.is_text, h.row_major, h.unit);
  };
  std::error_code error;
  return meaning(x.header) == meaning(y.header) &&
         std::filesystem::equivalent(x.elements, y.elements, error);
}

/// Opens the first of a tensor's copies, if the others are links to it or hold the same values.
TensorFile open_copies(Tensor tensor, const std::vector<TensorEntry>& copies) {
  const TensorEntry& first = copies.front();
  TensorFile file(tensor, first);
  for (const TensorEntry& copy : std::span(copies).subspan(1)) {
    const auto refuse = [&](std::string_view files) {
      throw InputError(
          fmt::format("{} and {}: found {} for one tensor, expected one; remove either",
                      first.origin, copy.origin, files));
    };
    if (copy.header.half_grid != first.header.half_grid ||
        copy.header.spin_orbitals != first.header.spin_orbitals) {
      refuse("two different files");
    }
    if (is_link_to(first, copy)) continue;
    if (checked_file_size(copy.elements) > max_compared_bytes) refuse("two large files");
    TensorFile other(tensor, copy);
    if (!file.equals(other)) refuse("two different files");
  }
  return file;
}

Index only_length(const TensorEntry& entry) {
  if (entry.header.lengths.size() == 1) return entry.header.lengths.front();
  throw InputError(fmt::format("{}: found the dimensions {}, expected one dimension", entry.origin,
                               shape_text(entry.header.lengths)));
}

std::optional<double> fermi_level(const TensorEntry& entry) {
  const Header& header = entry.header;
  return header.fermi_energy ? std::optional(*header.fermi_energy * header.unit) : std::nullopt;
}

/// Those of all states.
std::vector<double> read_energies(TensorFile& file, const TensorEntry& entry) {
  if (entry.header.is_complex) throw InputError(entry.origin + ": found complex energies");
  std::vector<double> energies(only_length(entry));
  file.read({{}, {std::ssize(energies), 1, 1, 1}}, energies);
  // They are about to be sorted, so the later checks could not say where in the file this is.
  for (std::size_t n = 0; n < energies.size(); ++n) {
    if (std::isfinite(energies[n])) continue;
    throw InputError(fmt::format("{}: found {} at [{}] (counted from 0), expected a finite number",
                                 file.info().name, std::isnan(energies[n]) ? "NaN" : "infinity",
                                 n));
  }
  return energies;
}

/// Finds the reference and the counts of orbitals, and then holds each tensor against them.
class FolderReader {
 public:
  explicit FolderReader(const std::filesystem::path& folder) : catalogue_(folder, open_.watch) {
    open_.calculation = catalogue_.calculation();
  }

  void count_orbitals(const Needs& needs) {
    if (has_spin_blocks()) {
      count_by_energies(Reference::unrestricted);
    } else if (needs.solves && !catalogue_.lists(Tensor::t1)) {
      count_without_amplitudes();
    } else {
      count_by_t1();
    }
    check_limits(open_.sizes, sizes_origin_);
  }

  [[nodiscard]] Reference reference() const { return open_.sizes.reference; }
  [[nodiscard]] const Calculation& calculation() const { return open_.calculation; }
  [[nodiscard]] bool lists(Tensor tensor) { return catalogue_.lists(tensor); }

  /// Every block of the role.
  void add(Tensor role) {
    for (const Tensor tensor : blocks_of(role, reference())) {
      if (is_intermediate(tensor)) {
        add_intermediate(tensor);
      } else if (is_energy(tensor) && tensor == role && !catalogue_.lists(role)) {
        add_from_all_states(role);
      } else {
        add_block(tensor);
      }
    }
  }

  void add_fock(const Needs& needs) {
    for (const Tensor tensor : tensors_of(reference())) {
      if (is_fock(tensor) && needs.may_read(tensor) && is_there(tensor)) add_block(tensor);
    }
  }

  /// Call it before any tensor that may be packed. A Group.yaml alone may be any program's.
  void add_labels() {
    const std::vector<Tensor> labels =
        blocks_of(std::array{Tensor::labels_h, Tensor::labels_p}, reference());
    const auto found =
        std::ranges::find_if(labels, [&](Tensor tensor) { return is_there(tensor); });
    if (found == labels.end() && !catalogue_.elements_of(Tensor::group)) return;
    if (!is_there(Tensor::group)) {
      throw InputError(fmt::format("{}, as {} is there", catalogue_.missing_text(Tensor::group),
                                   catalogue_.listing(*found).value().filename().string()));
    }
    const TensorEntry group = required(Tensor::group).front();
    open_.sizes.factors = std::max<Index>(only_length(group), 1);
    check_limits(open_.sizes, group.origin);
    for (const Tensor role : {Tensor::group, Tensor::labels_h, Tensor::labels_p}) add(role);
  }

  void add_from_all_states(Tensor role) {
    const std::vector<TensorEntry> copies = catalogue_.all_state_entries();
    if (copies.empty()) throw InputError(catalogue_.missing_text(role));
    open_.held.emplace(role, pick_energies(role, copies));
  }

  void add_integrals(const Needs& needs) {
    if (needs.solves && is_empty(open_.sizes)) return;
    const Integrals choice = needs.integrals;
    if (choice == Integrals::vertex) return add_vertex();
    const std::vector<Tensor> stored = blocks_of(stored_integrals, reference());
    const auto absent = std::ranges::find_if(stored, [&](Tensor tensor) {
      return !catalogue_.lists(tensor) && !is_empty(tensor, open_.sizes);
    });
    if (choice == Integrals::automatic && absent != stored.end()) {
      const Tensor vertex = blocks_of(Tensor::vertex, reference()).front();
      if (catalogue_.lists(vertex)) return add_vertex();
      throw InputError(
          fmt::format("{}, or {}", catalogue_.missing_text(*absent), header_name(vertex)));
    }
    for (const Tensor tensor : stored) add_block(tensor);
    if (needs.reads_vertex) return add_vertex();
    if (choice == Integrals::stored) return;
    try {
      add_vertex();
    } catch (const InputError&) {
      return;  // The run can do without it.
    }
  }

  void add_intermediate(Tensor tensor) {
    const Tensor integral = tensor == Tensor::j_hhhp ? Tensor::v_hhhp : Tensor::v_ppph;
    std::vector<TensorEntry> copies;
    if (tensor == Tensor::j_hhhp && !catalogue_.lists(tensor)) copies = catalogue_.hphh_entries();
    if (copies.empty()) copies = required(tensor);
    for (TensorEntry& copy : copies) copy.header.unit = unit_of(integral);
    open_.files.emplace(tensor, open_checked(tensor, copies, open_.sizes));
  }

  std::unique_ptr<Source> finish() { return source_of(std::move(open_)); }

 private:
  std::vector<TensorEntry> required(Tensor tensor) {
    std::vector<TensorEntry> copies = catalogue_.entries(tensor);
    if (!copies.empty()) return copies;
    const bool could_solve = role_of(tensor) == Tensor::t1 &&
                             catalogue_.lists(with_spins(Tensor::vertex, spins_of(tensor)));
    throw InputError(catalogue_.missing_text(tensor) +
                     (could_solve ? "; --solve-ccsd makes the amplitudes from the vertex" : ""));
  }

  /// For a tensor that a run can do without, where a lost header would go unseen.
  bool is_there(Tensor tensor) {
    if (catalogue_.lists(tensor)) return true;
    const std::optional<std::filesystem::path> elements = catalogue_.elements_of(tensor);
    if (!elements) return false;
    throw InputError(fmt::format("{}, as {} is there", catalogue_.missing_text(tensor),
                                 elements->filename().string()));
  }

  /// A file of some tensor that a run of this reference has, and the other kind of run lacks.
  std::optional<std::filesystem::path> any_file_of(Reference reference) {
    for (const Tensor tensor : tensors_of(reference)) {
      if (spec_of(tensor).blocks == SpinBlocks::shared) continue;
      if (auto file = catalogue_.listing(tensor)) return file;
      if (auto file = catalogue_.elements_of(tensor)) return file;
    }
    return {};
  }

  bool has_spin_blocks() {
    const std::optional<std::filesystem::path> block = any_file_of(Reference::unrestricted);
    if (!block) return false;
    const std::optional<std::filesystem::path> spinless = any_file_of(Reference::restricted);
    if (!spinless) return true;
    throw InputError(fmt::format(
        "{} and {}: found a tensor without spin and a spin block, expected one kind; keep each run "
        "in a folder of its own",
        spinless->string(), block->string()));
  }

  void count_by_t1() {
    const TensorEntry t1 = required(Tensor::t1).front();
    if (t1.header.lengths.size() != 2) {
      throw InputError(fmt::format("{}: found the dimensions {}, expected Nv x No", t1.origin,
                                   shape_text(t1.header.lengths)));
    }
    open_.sizes = {.no = t1.header.lengths[1], .nv = t1.header.lengths[0]};
    sizes_origin_ = t1.origin;
    const std::vector<TensorEntry> t2 = catalogue_.entries(Tensor::t2);
    if (!t2.empty() && t2.front().header.spin_orbitals)
      open_.sizes.reference = Reference::spin_orbital;
  }

  /// A spin without occupied or virtual orbitals has an empty t1, which may be left out. One of its
  /// two files of energies must be there, or a folder that has lost all β would pass.
  void count_by_energies(Reference reference) {
    open_.sizes.reference = reference;
    const auto count = [&](Tensor tensor, Tensor partner) -> Index {
      if (!is_there(tensor) && is_there(partner)) return 0;
      const TensorEntry entry = required(tensor).front();
      if (sizes_origin_.empty()) sizes_origin_ = entry.origin + " and the other orbital energies";
      return only_length(entry);
    };
    const auto count_both = [&](Spins spin) {
      const Tensor holes = with_spins(Tensor::eps_h, spin);
      const Tensor particles = with_spins(Tensor::eps_p, spin);
      return std::pair<Index, Index>{count(holes, particles), count(particles, holes)};
    };
    const bool has_spins = reference == Reference::unrestricted;
    std::tie(open_.sizes.no, open_.sizes.nv) = count_both(has_spins ? Spins::a : Spins::none);
    if (has_spins) std::tie(open_.sizes.no_beta, open_.sizes.nv_beta) = count_both(Spins::b);
  }

  void count_without_amplitudes() {
    const bool has_spin_orbitals = required(Tensor::vertex).front().header.spin_orbitals;
    const Reference reference = has_spin_orbitals ? Reference::spin_orbital : Reference::restricted;
    const std::vector<TensorEntry> all = catalogue_.all_state_entries();
    if (all.empty() || (lists(Tensor::eps_h) && lists(Tensor::eps_p)))
      return count_by_energies(reference);
    const std::optional<double> fermi = fermi_level(all.front());
    if (!fermi) {
      throw InputError(all.front().origin +
                       ": found no fermiEnergy, expected one that tells the occupied states");
    }
    check_limits({.nv = only_length(all.front())}, sizes_origin_ = all.front().origin);
    TensorFile file = open_copies(Tensor::eps_h, all);
    const std::vector<double> energies = read_energies(file, all.front());
    const Index no = std::ranges::count_if(energies, [&](double e) { return e < *fermi; });
    if (no == 0 || no == std::ssize(energies)) {
      throw InputError(
          fmt::format("{}: found no state {} the fermiEnergy, expected some on each side",
                      all.front().origin, no == 0 ? "below" : "above"));
    }
    open_.sizes = {.no = no, .nv = std::ssize(energies) - no, .reference = reference};
  }

  TensorFile open_checked(Tensor tensor, const std::vector<TensorEntry>& copies,
                          const Sizes& sizes) {
    for (const TensorEntry& copy : copies) check_shape(copy, tensor, sizes, sizes_origin_);
    return open_copies(tensor, copies);
  }

  void add_block(Tensor tensor) {
    if (is_empty(tensor, open_.sizes) && !catalogue_.lists(tensor)) {
      open_.held[tensor].name = tensor_description(tensor);
    } else {
      open_.files.emplace(tensor, open_checked(tensor, required(tensor), open_.sizes));
    }
  }

  /// Adds the vertices of all spins, or throws and adds none.
  void add_vertex() {
    const std::vector<Tensor> vertices = blocks_of(Tensor::vertex, reference());
    const TensorEntry first = required(vertices.front()).front();
    const auto kind = [](const Header& header) {
      return std::pair{header.is_complex, header.half_grid || !header.is_complex};
    };
    Sizes sizes = open_.sizes;
    sizes.naux =
        std::max<Index>(first.header.lengths.empty() ? 0 : first.header.lengths.front(), 1);
    sizes.half_grid = kind(first.header).second;
    if (!mixed_states_.empty()) {
      throw InputError(fmt::format(
          "{}: found a virtual state before an occupied one, expected the occupied first, as in {}",
          mixed_states_, first.origin));
    }
    std::map<Tensor, TensorFile> files;
    for (const Tensor tensor : vertices) {
      const std::vector<TensorEntry> copies = required(tensor);
      if (kind(copies.front().header) != kind(first.header)) {
        throw InputError(fmt::format(
            "{} and {}: found vertices that differ in scalarType or halfGrid, expected one kind",
            first.origin, copies.front().origin));
      }
      files.emplace(tensor, open_checked(tensor, copies, sizes));
    }
    open_.files.merge(files);
    open_.sizes = sizes;
  }

  /// The stored integral's, even in a run from the vertex: it is what the intermediate was made of.
  double unit_of(Tensor integral) {
    try {
      return required(integral).front().header.unit;
    } catch (const InputError&) {
      const double root = required(Tensor::vertex).front().header.unit;
      return root * root;
    }
  }

  /// The holes are the states below the Fermi energy, or the first No where none is given.
  HeldTensor pick_energies(Tensor tensor, const std::vector<TensorEntry>& copies) {
    const Sizes& sizes = open_.sizes;
    const Index states = sizes.no + sizes.nv;
    for (const TensorEntry& copy : copies) {
      if (copy.header.lengths == std::vector{states} && !copy.header.is_complex) continue;
      throw InputError(fmt::format(
          "{}: found {} {} energies, expected {} real ones from No = {} and Nv = {} in {}; all "
          "tensors must be of one run, with the same frozen orbitals",
          copy.origin, shape_text(copy.header.lengths), copy.header.is_complex ? "complex" : "real",
          states, sizes.no, sizes.nv, sizes_origin_));
    }
    const TensorEntry& entry = copies.front();
    TensorFile file = open_copies(tensor, copies);
    std::vector<double> energies = read_energies(file, entry);
    if (const std::optional<double> fermi = fermi_level(entry)) {
      const auto is_hole = [&](double e) { return e < *fermi; };
      if (!std::is_partitioned(energies.begin(), energies.end(), is_hole)) {
        mixed_states_ = entry.origin;
      }
      const Index holes =
          std::stable_partition(energies.begin(), energies.end(), is_hole) - energies.begin();
      if (holes != sizes.no) {
        throw InputError(fmt::format(
            "{}: found {} states below the fermiEnergy of {}, expected No = {} as in {}",
            entry.origin, holes, *entry.header.fermi_energy, sizes.no, sizes_origin_));
      }
    }
    const auto first_virtual = energies.begin() + sizes.no;
    if (tensor == Tensor::eps_h) return {file.info().name, {energies.begin(), first_virtual}};
    return {file.info().name, {first_virtual, energies.end()}};
  }

  OpenTensors open_;
  Catalogue catalogue_;
  std::string sizes_origin_;
  std::string mixed_states_;  ///< The file of all states, if its holes do not come first.
};

}  // namespace

std::unique_ptr<Source> open_folder(const std::filesystem::path& folder, const Needs& needs) {
  return open_folder(folder, [&](const Calculation& /*recorded*/) { return needs; });
}

std::unique_ptr<Source> open_folder(const std::filesystem::path& folder,
                                    const std::function<Needs(const Calculation&)>& needs_for) {
  FolderReader reader(folder);
  const Needs needs =
      needs_for(reader.calculation()).given([&](Tensor x) { return reader.lists(x); });
  reader.count_orbitals(needs);
  reader.add_labels();
  for (const Tensor role : needs.roles) reader.add(role);
  reader.add_fock(needs);
  reader.add_integrals(needs);
  return reader.finish();
}

}  // namespace tercet
