// Unusual input that must give the right energy.

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <complex>
#include <filesystem>
#include <numbers>
#include <numeric>
#include <random>

#include "base/text.hpp"
#include "input/files.hpp"
#include "input/water_run.hpp"
#include "solver/expanded_vertex.hpp"
#include "solver/vertex_integrals.hpp"
#include "support/reference.hpp"

namespace tercet::test {
namespace {

namespace fs = std::filesystem;
using Value = Arrays::Value;

constexpr double electron_volt = 0.03674932217563878;

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension = "") {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().string().ends_with(extension)) files.push_back(entry.path());
  }
  return files;
}

/// Multiplies each orbital by its phase. The first half of a tensor's indices belong to the bra.
void rephase(Arrays& arrays, const std::vector<Value>& holes, const std::vector<Value>& particles) {
  const std::map<Tensor, std::string_view> kinds{{Tensor::t1, "ph"},
                                                 {Tensor::t2, "pphh"},
                                                 {Tensor::v_pphh, "pphh"},
                                                 {Tensor::v_hhhp, "hhhp"},
                                                 {Tensor::v_ppph, "ppph"}};
  for (const auto& entry : kinds) {
    arrays.assign(entry.first, [&](const Axes& at) {
      const std::string_view kind = entry.second;
      Value value = arrays.at(entry.first, at);
      for (std::size_t axis = 0; axis < kind.size(); ++axis) {
        const Value phase =
            (kind[axis] == 'h' ? holes : particles)[static_cast<std::size_t>(at[axis])];
        value *= axis < kind.size() / 2 ? std::conj(phase) : phase;
      }
      return value;
    });
  }
}

void shift_energies(Arrays& arrays, double shift) {
  for (const Tensor tensor : {Tensor::eps_h, Tensor::eps_p}) {
    arrays.assign(tensor, [&](const Axes& at) { return arrays.at(tensor, at) + shift; });
  }
}

std::vector<double> all_energies(Arrays& arrays) {
  std::vector<double> energies;
  for (const Tensor tensor : {Tensor::eps_h, Tensor::eps_p}) {
    for (const Value energy : read_values(arrays, tensor, {{}, extents(tensor, arrays.sizes())})) {
      energies.push_back(energy.real());
    }
  }
  return energies;
}

/// The irreps of C2v, numbered as in docs/input.md.
Labels water_labels() {
  const std::vector<Label> occupied{0, 3, 0, 2};
  const std::vector<Label> virtuals{0, 3, 3, 0, 2, 0, 3, 0, 0, 1, 2, 0, 3};
  return {Group({2, 2}), {occupied, occupied}, {virtuals, virtuals}};
}

/// A closed shell as an unrestricted code would hold it.
Arrays as_spin_blocks(Arrays& closed) {
  const Sizes sizes = closed.sizes();
  Arrays blocks(Sizes{.no = sizes.no,
                      .nv = sizes.nv,
                      .reference = Reference::unrestricted,
                      .no_beta = sizes.no,
                      .nv_beta = sizes.nv});
  for (const Tensor role : tensors_of(closed)) {
    for (const Tensor block : blocks_of(role, Reference::unrestricted)) {
      blocks.assign(block, [&](const Axes& at) {
        const bool has_exchange = role == Tensor::t2 && spins_of(block) != Spins::ab;
        return closed.at(role, at) -
               (has_exchange ? closed.at(role, at[1], at[0], at[2], at[3]) : 0);
      });
    }
  }
  return Arrays(static_cast<Source&>(blocks));
}

/// A closed shell in spin orbitals, α and β in turn.
Arrays as_spin_orbitals(Arrays& closed) {
  Arrays spin(Sizes{.no = 2 * closed.sizes().no,
                    .nv = 2 * closed.sizes().nv,
                    .reference = Reference::spin_orbital});
  for (const Tensor tensor : tensors_of(closed)) {
    spin.assign(tensor, [&](const Axes& at) {
      const auto direct = [&](Index p, Index q, Index r, Index s) {
        const bool keeps_spins = p % 2 == r % 2 && q % 2 == s % 2;
        return keeps_spins ? closed.at(tensor, p / 2, q / 2, r / 2, s / 2) : 0;
      };
      const auto [p, q, r, s] = at;
      if (index_count(tensor) == 4) return direct(p, q, r, s) - direct(q, p, r, s);
      return is_energy(tensor) || p % 2 == q % 2 ? closed.at(tensor, p / 2, q / 2) : 0;
    });
  }
  return Arrays(static_cast<Source&>(spin));
}

/// As the format D25.16 does, which drops the D from an exponent of three digits.
std::string fortran_number(double value) {
  std::string text = fmt::format("{:25.16E}", value);
  const std::size_t letter = text.find('E');
  return text.replace(letter, 1, text.size() - letter > 4 ? "" : "D");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(the_energy_is_right, WaterRun)

BOOST_AUTO_TEST_CASE(with_random_phases_of_the_orbitals) {
  std::mt19937_64 random(1);
  const auto phases = [&](Index count) {
    std::uniform_real_distribution<double> angle(0, 2 * std::numbers::pi);
    std::vector<Value> result;
    while (std::ssize(result) < count) result.push_back(std::polar(1.0, angle(random)));
    return result;
  };
  const std::vector<Value> holes = phases(water.sizes().no);
  rephase(water, holes, phases(water.sizes().nv));
  write();
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_real_and_complex_tensors_in_one_folder) {
  // With a phase of i on all virtuals, the tensors with two virtual indices stay real.
  const auto all = [](Index count, Value phase) {
    return std::vector(static_cast<std::size_t>(count), phase);
  };
  rephase(water, all(water.sizes().no, 1), all(water.sizes().nv, {0, 1}));
  BOOST_TEST((water.find(Tensor::v_ppph)->is_complex && !water.find(Tensor::t2)->is_complex));
  write();
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_all_orbital_energies_positive) {
  shift_energies(water, 5);
  write();
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_all_orbital_energies_negative_and_in_one_file) {
  shift_energies(water, -10);
  BOOST_TEST(all_energies(water).back() < 0);
  merge_energies(folder, all_energies(water), "metaData: {fermiEnergy: -10}");
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_t1_zero) {
  water.assign(Tensor::t1, [](const Axes&) { return 0; });
  write();
  check_energy(reference_energy(water).t);
}

BOOST_AUTO_TEST_CASE(with_degenerate_orbitals) {
  water.assign(Tensor::eps_h, [](const Axes&) { return -0.5; });
  water.assign(Tensor::eps_p, [](const Axes& at) { return at[0] < 6 ? 0.5 : 1.5; });
  write();
  check_energy(reference_energy(water).t);
}

BOOST_AUTO_TEST_CASE(with_each_tensor_in_its_own_unit) {
  write({.units = {{Tensor::eps_h, electron_volt},
                   {Tensor::eps_p, 0.5},
                   {Tensor::t1, 1e-3},
                   {Tensor::t2, 3},
                   {Tensor::v_pphh, 7},
                   {Tensor::v_hhhp, std::nextafter(electron_volt, 1)},
                   {Tensor::v_ppph, 1.6e-3}}});
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_no_occupied_orbital) {
  write(*open_synthetic({.no = 0, .nv = 5}));
  check_energy(0);
}

BOOST_AUTO_TEST_CASE(with_no_virtual_orbital) {
  write(*open_synthetic({.no = 3, .nv = 0}));
  check_energy(0);
}

BOOST_AUTO_TEST_CASE(with_a_virtual_below_an_occupied_orbital_and_a_warning) {
  water.at(Tensor::eps_p, {0}) = water.at(Tensor::eps_h, {3}) - 0.01;
  write();
  check_energy(reference_energy(water).t, {"warning: a virtual orbital"});
}

BOOST_AUTO_TEST_CASE(with_crlf_a_bom_comments_and_keys_in_another_order_and_case) {
  for (const fs::path& header : files_in(folder, ".yaml")) {
    replace_in_file(header, "unit: 1\n", "");
    write_file(header, "\xef\xbb\xbf# Å\nUNIT: 1 # Hartree\n\n" + lower_case(read_file(header)));
    replace_in_file(header, "\n", "\r\n");
  }
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_a_header_that_repeats_its_version) {
  const fs::path header = folder / "AmplitudesPH.yaml";
  write_file(header, "version: v1.0\n" + read_file(header));
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_row_major_sets_under_names_in_another_case) {
  write({.row_major = true, .sets = true});
  for (const fs::path& header : files_in(folder, ".yaml")) {
    fs::rename(header, folder / lower_case(header.filename().string()));
  }
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_text_as_fortran_writes_it) {
  water.assign(Tensor::t1,
               [&](const Axes& at) { return water.at(Tensor::t1, at) + Value(0, 1e-120); });
  write({.text = true});
  for (const auto& [tensor, name] : {std::pair{Tensor::t1, "AmplitudesPH.elements"},
                                     std::pair{Tensor::v_ppph, "CoulombIntegralsPPPH.elements"}}) {
    std::string text;
    for (const Value value : read_values(water, tensor, {{}, extents(tensor, water.sizes())})) {
      const std::string real = fortran_number(value.real());
      text += value.imag() == 0 ? real : " (" + real + "," + fortran_number(value.imag()) + ")";
      text += "     \n";
    }
    write_file(folder / name, text);
  }
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(through_links_on_a_path_with_spaces_and_accents) {
  const fs::path links = scratch / "liens symboliques à l'eau";
  fs::create_directory(links);
  for (const fs::path& file : files_in(folder)) fs::create_symlink(file, links / file.filename());
  folder = scratch / "Wasser für (T)";
  fs::create_directory_symlink(links, folder);
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(from_a_read_only_folder_which_stays_untouched) {
  // Root may write anyway, and the time of the folder would show that.
  const fs::file_time_type before = fs::last_write_time(folder);
  for (const fs::path& file : files_in(folder)) fs::permissions(file, fs::perms::owner_read);
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
  check_energy(water_energy());
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add);
  BOOST_TEST((fs::last_write_time(folder) == before));
}

BOOST_AUTO_TEST_CASE(beside_unrelated_and_unneeded_files_however_broken) {
  for (const char* name :
       {"cc4s.out.yaml", "State.yaml", "._AmplitudesPH.yaml", "AmplitudesPH.yaml~",
        "CoulombIntegralsPPPP.yaml", "CtIntermediate.yaml", "CoulombVertex.yaml"}) {
    write_file(folder / name, "{[ not YAML");
  }
  fs::create_directory(folder / "old.yaml");
  fs::create_symlink("nowhere", folder / "GridVectors.yaml");
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(from_a_row_major_vertex_in_electron_volts) {
  const auto source = open_synthetic({.no = 3, .nv = 7, .naux = 11, .is_complex = true});
  write(*source, {.row_major = true, .unit = electron_volt});
  check_energy(reference_energy(*integrals_from_vertex(*source)).t);
}

BOOST_AUTO_TEST_CASE(from_spin_blocks) {
  Arrays blocks = as_spin_blocks(water);
  write(blocks, {.row_major = true, .sets = true, .unit = electron_volt});
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(from_spin_orbitals) {
  Arrays spin = as_spin_orbitals(water);
  write(spin);
  check_energy(water_energy());
}

BOOST_AUTO_TEST_CASE(with_labels_on_whole_and_on_packed_tensors) {
  Arrays blocks = as_spin_blocks(water);
  for (Arrays* arrays : std::array{&water, &blocks}) {
    arrays->set_labels(water_labels());
    for (const bool packed : {false, true}) {
      arrays->set_packed(packed);
      write(*arrays);
      check_energy(water_energy());
      const Outcome run = run_tercet({folder, "--backend", "cpu", "--strict", "--json", "-"});
      BOOST_TEST(run.json().text("group") == "2,2", run);
    }
  }
}

BOOST_AUTO_TEST_CASE(with_a_fock_block) {
  water.assign(Tensor::fock_ph, [](const Axes& at) { return 1e-3 * std::sin(at[0] + 20 * at[1]); });
  write({.unit = electron_volt});
  const double expected = reference_energy(water).t;
  BOOST_TEST(std::abs(expected - water_energy()) > 1e-8);
  check_energy(expected);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(synthetic_input_has_a_few_millihartree_for_each_occupied_orbital) {
  for (const SyntheticInput& input : {SyntheticInput{2, 2},
                                      {2, 16},
                                      {9, 3, 0, true},
                                      {5, 9},
                                      {4, 9, 1, false},
                                      {4, 9, 200, true}}) {
    const double energy = reference_energy(*with_vertex_expanded(open_synthetic(input))).t /
                          static_cast<double>(input.no);
    BOOST_TEST((energy < -1e-3 && energy > -6e-3),
               input.no << " and " << input.nv << ": " << energy);
  }
}

BOOST_AUTO_TEST_CASE(open_shells_and_labels_keep_the_synthetic_energy_near_that) {
  for (const SyntheticInput& input : every_kind_of_input()) {
    Arrays arrays(*with_vertex_expanded(open_synthetic(input)));
    const bool is_closed = arrays.sizes().reference == Reference::restricted;
    const std::array parts = is_closed ? std::array<double, 4>{reference_energy(arrays).t}
                                       : reference_spin_cases(arrays);
    const double energy = std::reduce(parts.begin(), parts.end()) / static_cast<double>(input.no);
    BOOST_TEST((energy < -1e-4 && energy > -3e-2), energy);
  }
}

}  // namespace tercet::test
