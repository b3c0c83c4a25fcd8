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
  enum Kind { energy, amplitude, integral, intermediate, fock, labels, derivative, other };

  Tensor tensor;
  std::string_view name;  ///< In the library and in Python.
  Kind kind;
  /// i j k are occupied, a b c virtual, p q either, G auxiliary; n counts a group's factors.
  std::string_view indices;
  SpinBlocks blocks;
  std::string_view description;
};

// clang-format off
inline constexpr std::array<TensorSpec, 25> tensor_specs{{
  {Tensor::eps_h,        "eps_h",        TensorSpec::energy,       "i",    SpinBlocks::each,        "the occupied orbital energies"},
  {Tensor::eps_p,        "eps_p",        TensorSpec::energy,       "a",    SpinBlocks::each,        "the virtual orbital energies"},
  {Tensor::t1,           "t1",           TensorSpec::amplitude,    "ai",   SpinBlocks::each,        "the amplitudes t1"},
  {Tensor::t2,           "t2",           TensorSpec::amplitude,    "abij", SpinBlocks::three_pairs, "the amplitudes t2"},
  {Tensor::v_pphh,       "v_pphh",       TensorSpec::integral,     "abij", SpinBlocks::three_pairs, "the integrals <ab|ij>"},
  {Tensor::v_hhhp,       "v_hhhp",       TensorSpec::integral,     "ijka", SpinBlocks::four_pairs,  "the integrals <ij|ka>"},
  {Tensor::v_ppph,       "v_ppph",       TensorSpec::integral,     "abci", SpinBlocks::four_pairs,  "the integrals <ab|ci>"},
  {Tensor::j_hhhp,       "j_hhhp",       TensorSpec::intermediate, "ijka", SpinBlocks::absent,      "the (cT) intermediate hhhp"},
  {Tensor::j_ppph,       "j_ppph",       TensorSpec::intermediate, "abci", SpinBlocks::absent,      "the (cT) intermediate ppph"},
  {Tensor::fock_ph,      "fock_ph",      TensorSpec::fock,         "ai",   SpinBlocks::each,        "the Fock block"},
  {Tensor::vertex,       "vertex",       TensorSpec::other,        "Gpq",  SpinBlocks::each,        "the Coulomb vertex"},
  {Tensor::group,        "group",        TensorSpec::labels,       "n",    SpinBlocks::shared,      "the orders of the labels' group"},
  {Tensor::labels_h,     "labels_h",     TensorSpec::labels,       "i",    SpinBlocks::each,        "the occupied orbitals' labels"},
  {Tensor::labels_p,     "labels_p",     TensorSpec::labels,       "a",    SpinBlocks::each,        "the virtual orbitals' labels"},
  {Tensor::l1,           "l1",           TensorSpec::amplitude,    "ai",   SpinBlocks::each,        "the Lambda amplitudes l1"},
  {Tensor::l2,           "l2",           TensorSpec::amplitude,    "abij", SpinBlocks::three_pairs, "the Lambda amplitudes l2"},
  {Tensor::fock_hh,      "fock_hh",      TensorSpec::fock,         "ij",   SpinBlocks::each,        "the occupied block of the Fock matrix"},
  {Tensor::fock_pp,      "fock_pp",      TensorSpec::fock,         "ab",   SpinBlocks::each,        "the virtual block of the Fock matrix"},
  {Tensor::dressed_hhhp, "dressed_hhhp", TensorSpec::other,        "ijka", SpinBlocks::absent,      "the dressed integrals <ij|ka>"},
  {Tensor::dressed_hphh, "dressed_hphh", TensorSpec::other,        "iajk", SpinBlocks::absent,      "the dressed integrals <ia|jk>"},
  {Tensor::dressed_phpp, "dressed_phpp", TensorSpec::other,        "aibc", SpinBlocks::absent,      "the dressed integrals <ai|bc>"},
  {Tensor::dressed_ppph, "dressed_ppph", TensorSpec::other,        "abci", SpinBlocks::absent,      "the dressed integrals <ab|ci>"},
  {Tensor::d_fock,       "d_fock",       TensorSpec::derivative,   "pq",   SpinBlocks::each,        "the derivative by the Fock matrix"},
  {Tensor::d_vertex,     "d_vertex",     TensorSpec::derivative,   "Gpq",  SpinBlocks::each,        "the derivative by the vertex"},
  {Tensor::projector,    "projector",    TensorSpec::other,        "ij",   SpinBlocks::each,        "the projector on the fragment's local orbitals"},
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

constexpr bool is_energy(Tensor x) { return spec_of(x).kind == TensorSpec::energy; }
constexpr bool is_amplitude(Tensor x) { return spec_of(x).kind == TensorSpec::amplitude; }
/// One of the three tensors that a vertex can stand in for.
constexpr bool is_integral(Tensor x) { return spec_of(x).kind == TensorSpec::integral; }
constexpr bool is_intermediate(Tensor x) { return spec_of(x).kind == TensorSpec::intermediate; }
constexpr bool is_fock(Tensor x) { return spec_of(x).kind == TensorSpec::fock; }
constexpr bool is_about_labels(Tensor x) { return spec_of(x).kind == TensorSpec::labels; }
/// These are only ever given out.
constexpr bool is_derivative(Tensor x) { return spec_of(x).kind == TensorSpec::derivative; }

inline constexpr std::array stored_integrals{Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph};
/// In orbitals that hold t1. They stand in for a vertex where the (cT) intermediates are made.
inline constexpr std::array dressed_integrals{Tensor::dressed_hhhp, Tensor::dressed_hphh,
                                              Tensor::dressed_phpp, Tensor::dressed_ppph};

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
