#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"
#include "tercet/options.hpp"

// The one table of the input tensors, and their shapes.
namespace tercet {

/// The inputs, and by `with_spins` their blocks in an unrestricted run. Checkpoints hash these
/// numbers: add new ones at the end.
enum class Tensor : int {
  eps_h,
  eps_p,
  t1,
  t2,
  v_pphh,
  v_hhhp,
  v_ppph,
  j_hhhp,
  j_ppph,
  fock_ph,
  vertex,
  group,
  labels_h,
  labels_p,
  l1,
  l2,
  fock_hh,
  fock_pp,
  dressed_hhhp,
  dressed_hphh,
  dressed_phpp,
  dressed_ppph,
  d_fock,
  d_vertex,
  projector,
};

/// The spins of a block's electrons; a is α and b is β. Of four indices, the first and the third
/// are the first electron's.
enum class Spins { none, a, b, aa, ab, ba, bb };

/// Which blocks of a tensor an unrestricted run has.
enum class SpinBlocks {
  absent,
  shared,       ///< One, which has no spin.
  each,         ///< a and b.
  three_pairs,  ///< aa, ab and bb: ba is ab with the electrons exchanged.
  four_pairs,
};

struct TensorSpec {
  Tensor tensor;
  std::string_view name;  ///< In the library and in Python.
  /// i j k are occupied, a b c virtual, p q either, G auxiliary; n counts a group's factors.
  std::string_view indices;
  SpinBlocks blocks;
  std::string_view set;  ///< Its file is SET + COMPONENT, or that component of the file SET.
  std::string_view component;
  std::string_view atrip_flag;
  std::string_view description;
};

// clang-format off
inline constexpr std::array<TensorSpec, 25> tensor_specs{{
  {Tensor::eps_h,    "eps_h",    "i",    SpinBlocks::each,        "EigenEnergies",    "H",    "--ei",    "the occupied orbital energies"},
  {Tensor::eps_p,    "eps_p",    "a",    SpinBlocks::each,        "EigenEnergies",    "P",    "--ea",    "the virtual orbital energies"},
  {Tensor::t1,       "t1",       "ai",   SpinBlocks::each,        "Amplitudes",       "PH",   "--Tph",   "the amplitudes t1"},
  {Tensor::t2,       "t2",       "abij", SpinBlocks::three_pairs, "Amplitudes",       "PPHH", "--Tpphh", "the amplitudes t2"},
  {Tensor::v_pphh,   "v_pphh",   "abij", SpinBlocks::three_pairs, "CoulombIntegrals", "PPHH", "--Vpphh", "the integrals <ab|ij>"},
  {Tensor::v_hhhp,   "v_hhhp",   "ijka", SpinBlocks::four_pairs,  "CoulombIntegrals", "HHHP", "--Vhhhp", "the integrals <ij|ka>"},
  {Tensor::v_ppph,   "v_ppph",   "abci", SpinBlocks::four_pairs,  "CoulombIntegrals", "PPPH", "--Vppph", "the integrals <ab|ci>"},
  {Tensor::j_hhhp,   "j_hhhp",   "ijka", SpinBlocks::absent,      "CtIntermediate",   "HHHP", "--Jhhhp", "the (cT) intermediate hhhp"},
  {Tensor::j_ppph,   "j_ppph",   "abci", SpinBlocks::absent,      "CtIntermediate",   "PPPH", "--Jppph", "the (cT) intermediate ppph"},
  {Tensor::fock_ph,  "fock_ph",  "ai",   SpinBlocks::each,        "Fock",             "PH",   "",        "the Fock block"},
  {Tensor::vertex,   "vertex",   "Gpq",  SpinBlocks::each,        "CoulombVertex",    "",     "",        "the Coulomb vertex"},
  {Tensor::group,    "group",    "n",    SpinBlocks::shared,      "Group",            "",     "",        "the orders of the labels' group"},
  {Tensor::labels_h, "labels_h", "i",    SpinBlocks::each,        "Labels",           "H",    "",        "the occupied orbitals' labels"},
  {Tensor::labels_p, "labels_p", "a",    SpinBlocks::each,        "Labels",           "P",    "",        "the virtual orbitals' labels"},
  {Tensor::l1,       "l1",       "ai",   SpinBlocks::each,        "Lambda",           "PH",   "",        "the Lambda amplitudes l1"},
  {Tensor::l2,       "l2",       "abij", SpinBlocks::three_pairs, "Lambda",           "PPHH", "",        "the Lambda amplitudes l2"},
  {Tensor::fock_hh,  "fock_hh",  "ij",   SpinBlocks::each,        "Fock",             "HH",   "",        "the occupied block of the Fock matrix"},
  {Tensor::fock_pp,  "fock_pp",  "ab",   SpinBlocks::each,        "Fock",             "PP",   "",        "the virtual block of the Fock matrix"},

  {Tensor::dressed_hhhp, "dressed_hhhp", "ijka", SpinBlocks::absent, "DressedIntegrals", "HHHP", "", "the dressed integrals <ij|ka>"},
  {Tensor::dressed_hphh, "dressed_hphh", "iajk", SpinBlocks::absent, "DressedIntegrals", "HPHH", "", "the dressed integrals <ia|jk>"},
  {Tensor::dressed_phpp, "dressed_phpp", "aibc", SpinBlocks::absent, "DressedIntegrals", "PHPP", "", "the dressed integrals <ai|bc>"},
  {Tensor::dressed_ppph, "dressed_ppph", "abci", SpinBlocks::absent, "DressedIntegrals", "PPPH", "", "the dressed integrals <ab|ci>"},

  {Tensor::d_fock,   "d_fock",   "pq",  SpinBlocks::each, "", "", "", "the derivative by the Fock matrix"},
  {Tensor::d_vertex, "d_vertex", "Gpq", SpinBlocks::each, "", "", "", "the derivative by the vertex"},

  {Tensor::projector, "projector", "ij", SpinBlocks::each, "Projector", "HH", "", "the projector on the fragment's local orbitals"},
}};
// clang-format on

constexpr int spins_step = 256;
constexpr Tensor role_of(Tensor tensor) { return Tensor{static_cast<int>(tensor) % spins_step}; }
constexpr Spins spins_of(Tensor tensor) { return Spins{static_cast<int>(tensor) / spins_step}; }
constexpr Tensor with_spins(Tensor tensor, Spins spins) {
  return Tensor{static_cast<int>(role_of(tensor)) + spins_step * static_cast<int>(spins)};
}
constexpr const TensorSpec& spec_of(Tensor tensor) {
  return tensor_specs.at(static_cast<std::size_t>(role_of(tensor)));
}
/// "", "a", "ab" and so on.
constexpr std::string_view suffix_of(Spins spins) {
  constexpr std::array<std::string_view, 7> suffixes{"", "a", "b", "aa", "ab", "ba", "bb"};
  return suffixes.at(static_cast<std::size_t>(spins));
}

/// "t2", or "t2_ab".
std::string tensor_name(Tensor tensor);
/// "the amplitudes t2", or "the amplitudes t2 (spin ab)".
std::string tensor_description(Tensor tensor);
/// The tensors that stand for `role` in a run of this reference.
std::vector<Tensor> blocks_of(Tensor role, Reference reference);
/// Those of every role that an input can have.
std::vector<Tensor> tensors_of(Reference reference);

/// One of the three tensors that a vertex can stand in for.
constexpr bool is_integral(Tensor tensor) {
  const Tensor role = role_of(tensor);
  return role == Tensor::v_pphh || role == Tensor::v_hhhp || role == Tensor::v_ppph;
}
constexpr bool is_amplitude(Tensor tensor) {
  const Tensor role = role_of(tensor);
  return role == Tensor::t1 || role == Tensor::t2 || role == Tensor::l1 || role == Tensor::l2;
}
/// These are only ever given out.
constexpr bool is_derivative(Tensor tensor) {
  return role_of(tensor) == Tensor::d_fock || role_of(tensor) == Tensor::d_vertex;
}
constexpr bool is_energy(Tensor tensor) {
  return role_of(tensor) == Tensor::eps_h || role_of(tensor) == Tensor::eps_p;
}

/// What an index runs over. `states` are the occupied orbitals, then the virtual ones.
enum class Range { occupied, virtuals, states, auxiliary, factors };

constexpr std::size_t index_count(Tensor tensor) { return spec_of(tensor).indices.size(); }

constexpr Range range_of(Tensor tensor, std::size_t axis) {
  const char index = spec_of(tensor).indices[axis];
  if (index == 'G') return Range::auxiliary;
  if (index == 'n') return Range::factors;
  if (index >= 'p') return Range::states;
  return index >= 'i' ? Range::occupied : Range::virtuals;
}

/// The set of orbitals that an index runs over: 1 for β, and else 0.
constexpr int set_of(Tensor tensor, std::size_t axis) {
  const std::string_view spins = suffix_of(spins_of(tensor));
  return !spins.empty() && spins[axis % spins.size()] == 'b' ? 1 : 0;
}

/// One number per axis. A tensor of lower rank has length 1 on the axes it lacks.
using Axes = std::array<Index, 4>;

/// A block of a tensor.
struct Box {
  Axes begin{};
  Axes extent{1, 1, 1, 1};

  [[nodiscard]] Index size() const { return extent[0] * extent[1] * extent[2] * extent[3]; }
};

struct Sizes {
  Index no = 0;  ///< If unrestricted, these two count the α orbitals.
  Index nv = 0;
  Index naux = 0;          ///< The vertex's G, or 0 if there is no vertex.
  bool half_grid = false;  ///< The vertex gives real integrals: Re Σ conj Γ[G,p,s] Γ[G,q,r].
  /// In spin orbitals t2 and the stored integrals are antisymmetrised. Unrestricted, only t2 of
  /// one spin is, and the integrals are plain ones.
  Reference reference = Reference::restricted;
  Index no_beta = 0;
  Index nv_beta = 0;
  Index factors = 0;  ///< The length of the tensor `group`, or 0 if there are no labels.

  [[nodiscard]] constexpr int sets() const { return reference == Reference::unrestricted ? 2 : 1; }
  [[nodiscard]] constexpr Index occupied(int set) const { return set == 0 ? no : no_beta; }
  [[nodiscard]] constexpr Index virtuals(int set) const { return set == 0 ? nv : nv_beta; }
};

/// The most that each size may be, both spins counted. Up to these, no count of elements or bytes
/// overflows.
constexpr Index max_occupied = 10'000;
constexpr Index max_virtual = 20'000;
constexpr Index max_auxiliary = 10'000'000;
constexpr Index max_labels = 256;  ///< The order of the group.

constexpr Axes extents(Tensor tensor, const Sizes& sizes) {
  Axes lengths{1, 1, 1, 1};
  for (std::size_t axis = 0; axis < index_count(tensor); ++axis) {
    const Index no = sizes.occupied(set_of(tensor, axis));
    const Index nv = sizes.virtuals(set_of(tensor, axis));
    const std::array by_range{no, nv, no + nv, sizes.naux, sizes.factors};
    lengths[axis] = by_range[static_cast<std::size_t>(range_of(tensor, axis))];
  }
  return lengths;
}

}  // namespace tercet
