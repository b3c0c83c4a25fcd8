#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "method/method.hpp"
#include "method/tensors.hpp"

// Which slices there are, and which tensors fill them.
namespace tercet {

/// The families of slices. κ runs over the virtuals e, then the occupied l.
enum class Family : std::int32_t {
  left,       ///< L[a,i,j,κ] = [t2[a,e,i,j] ; −conj⟨ji|la⟩] for a tile A
  right,      ///< R[b,c,k,κ] = [⟨bc|ek⟩ ; t2[b,c,l,k]] for a pair of tiles (B,C)
  left_bra,   ///< L for the second channel
  right_bra,  ///< R likewise
  pair,       ///< ⟨bc|jk⟩ for (B,C) and, in more layers, the channels' t2[b,c,j,k]
  vertex,     ///< Γ[G,b,e], then Γ[G,b,k], for a tile B
};
inline constexpr std::array families{Family::left,      Family::right, Family::left_bra,
                                     Family::right_bra, Family::pair,  Family::vertex};
/// By channel.
inline constexpr std::array left_families{Family::left, Family::left_bra};
inline constexpr std::array right_families{Family::right, Family::right_bra};

constexpr bool is_left(Family family) {
  return family == Family::left || family == Family::left_bra;
}
constexpr bool is_of_tile_pair(Family family) {
  return !is_left(family) && family != Family::vertex;
}

/// One T for each family.
template <class T>
struct PerFamily {
  std::array<T, families.size()> items{};

  T& operator[](Family family) { return items[static_cast<std::size_t>(family)]; }
  const T& operator[](Family family) const { return items[static_cast<std::size_t>(family)]; }
};

bool has_family(const Method& method, Family family);
/// Its slices are made from the vertex where they are needed, so nobody owns them.
bool is_made(const Method& method, Family family);
/// Of a family of tile pairs, only those with B ≥ C are kept.
bool is_triangular(const Method& method, Family family);
/// The layer of a pair slice that has the amplitudes of this family of R.
constexpr int pair_layer_of(Family right) { return right == Family::right ? 1 : 2; }
/// The Fock term needs the first channel's amplitudes, and making an R needs its own.
int pair_layers(const Method& method);

/// One use of an input tensor in the slices of a family. It takes the elements that conserve the
/// label and that the family keeps.
struct Use {
  Family family;
  /// The tensor's axis for each of the slice's indices: (a,i,j,κ) of L, (b,c,k,κ) of R, (b,c,j,k)
  /// of a pair and (b,state,G,–) of the vertex.
  std::array<int, 4> axis;
  Range inner = Range::occupied;  ///< The part of κ, or of the vertex's states, that it fills.
  int layer = 0;                  ///< Of a pair slice.
  std::array<double, 2> factor{1, 1};  ///< For the real and the imaginary part.
  bool adds = false;                   ///< Another use fills the same places.

  /// A complex element goes to three planes of L, the last with its sign turned.
  [[nodiscard]] constexpr int planes(int given) const {
    return given == 2 && is_left(family) ? 3 : given;
  }
  [[nodiscard]] constexpr double factor_of(int plane) const {
    return plane == 2 ? -factor[1] : factor[plane];
  }
};

/// The four-index tensors and the vertices that the slices are made of.
std::vector<Tensor> tensors_to_load(const Method& method);

std::vector<Use> uses_of(Tensor tensor, const Method& method);

}  // namespace tercet
