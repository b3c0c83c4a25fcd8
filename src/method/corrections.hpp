#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "method/energy.hpp"
#include "method/needs.hpp"

// The one table of the (T) methods.
namespace tercet {

/// One W: the tensors whose products it sums.
struct Channel {
  Tensor amplitudes = Tensor::t2;
  Tensor hhhp = Tensor::v_hhhp;
  Tensor ppph = Tensor::v_ppph;

  bool operator==(const Channel&) const = default;
};

/// The energy Σ conj(W) Z / D, where Z is the W of `ket`, and `singles_factor` times
/// `singles` · ⟨ab|ij⟩ + f · the amplitudes of `ket`.
struct CorrectionSpec {
  const char* word;  ///< The value of the option `method`.
  const char* name;
  const char* total;
  const char* parent = "CCSD";    ///< The theory that gives t1 and t2.
  bool parent_squares_t1 = true;  ///< Its correlation energy has the term t1 · t1.
  bool takes_open_shells = true;
  /// It is the share of some local orbitals, on which one occupied index of W and Z is projected.
  bool projects = false;

  Channel bra{};
  Channel ket{};
  Tensor singles = Tensor::t1;
  double singles_factor = 1;
  /// Where its energy goes. Only (cT) and [T] have a place beside that of (T).
  Formula::Member energy = &Energy::t;

  std::uint64_t checkpoint_flag = 0;  ///< A bit that docs/checkpoints.md does not list yet.
  std::array<const char*, 2> papers{};

  /// Those that it reads and (T) does not.
  [[nodiscard]] std::vector<Tensor> own_tensors() const;
};

/// In the order of `Correction`.
std::span<const CorrectionSpec> correction_specs();
const CorrectionSpec& spec_of(Correction method);
/// [T] goes beside any method, and is none itself.
extern const CorrectionSpec bracket_t_spec;
/// The method that is asked for: (T), if none is.
const CorrectionSpec& method_of(const Options& options);

/// What one run computes.
struct Corrections {
  Correction first = Correction::t;  ///< The one in `Energy::t`.
  bool ct = false;
  bool bracket_t = false;

  static Corrections of(const Options& options);
  [[nodiscard]] std::vector<const CorrectionSpec*> specs() const;
};

Needs needs_of(const Options& options);
/// Whether it is asked for, or the method or the derivatives take it.
bool solves_lambda(const Options& options);

}  // namespace tercet
