#pragma once

#include <array>

namespace tercet {

/// What a run reports, or one task's share of it. What was not asked for stays 0.
struct Energy {
  double t = 0;  ///< Of the chosen method.
  double ct = 0;
  double bracket_t = 0;
  /// About what the energies would be if the orders of ijk did not cancel, which rounding follows.
  /// Only a closed shell in low precision has it.
  double gross = 0;

  static constexpr std::array members{&Energy::t, &Energy::ct, &Energy::bracket_t};

  Energy& operator+=(const Energy& other) {
    for (const auto member : members) this->*member += other.*member;
    gross += other.gross;
    return *this;
  }
  Energy& operator*=(double factor) {
    for (const auto member : members) this->*member *= factor;
    gross *= factor;
    return *this;
  }
};

/// A fragment's energy pass takes so many local orbitals together, unless it has only one.
constexpr int locals_at_once = 4;

/// How one of them is made: Σ conj(W) Z / D, where Z is a W and perhaps the singles' terms.
struct Formula {
  using Member = double Energy::*;

  Member energy;
  int ket;  ///< The channel of Z.
  int bra;  ///< That of the conjugated W: the same, or the next.
  bool has_singles;
};

}  // namespace tercet
