#include "checks/refusals.hpp"

#include <fmt/format.h>

#include "tercet/error.hpp"

namespace tercet::checks {
namespace {

void require_pair_symmetry(const PairSymmetry& seen, Tensor tensor, const TensorInfo& info,
                           const Sizes& sizes, bool is_antisymmetrised) {
  const std::string_view symbol = is_amplitude(tensor) ? spec_of(tensor).name : "V";
  if (seen.asymmetry() > tolerance) {
    const int set = set_of(tensor, 0);
    throw InputError(fmt::format(
        "{0}: expected the symmetry {1}[a,b,i,j] = {1}[b,a,j,i], found it broken by about {2:.2g} "
        "of the norm, where {3} is allowed; check {4}, the order of the "
        "indices, that No = {5} and Nv = {6}, and that the file was written to its end",
        info.name, symbol, seen.asymmetry(), tolerance, layout_of(info), sizes.occupied(set),
        sizes.virtuals(set)));
  }
  // It sums four partners, and so twice the noise of two.
  if (is_antisymmetrised && seen.even_share() > 2 * tolerance) {
    const std::string_view cause =
        sizes.reference == Reference::unrestricted
            ? "amplitudes of one spin are antisymmetric; is this the block of opposite spins?"
        : is_amplitude(tensor)
            ? "these look like closed-shell amplitudes over spatial orbitals, but the input is "
              "declared to be in spin orbitals"
            : "in spin orbitals the integrals are antisymmetrised, <ab||ij> = <ab|ij> - <ab|ji>";
    throw InputError(fmt::format(
        "{0}: expected the antisymmetry {1}[a,b,i,j] = -{1}[b,a,i,j], found it broken by about "
        "{2:.2g} of the norm; {3}",
        info.name, symbol, seen.even_share(), cause));
  }
  if (is_amplitude(tensor) && !is_antisymmetrised && seen.even_share() < tolerance) {
    throw InputError(fmt::format(
        "{0}: found spin-orbital amplitudes, {1}[a,b,i,j] = -{1}[b,a,i,j], as an open-shell run "
        "writes them; expected closed-shell amplitudes over spatial orbitals. Declare spin "
        "orbitals "
        "with `metaData.spinOrbitals: 1` in the header of t2, the flag TERCET_SPIN_ORBITALS, or "
        "spin_orbitals=True",
        info.name, symbol));
  }
}

}  // namespace

void require_symmetry(Tensor tensor, const Evidence& seen, const Sizes& sizes) {
  if (seen.largest < noise) return;
  if (seen.symmetry && seen.is_derived && seen.symmetry->asymmetry() > tolerance) {
    throw InputError(fmt::format(
        "{}: expected the symmetry V[a,b,i,j] = V[b,a,j,i] of the integrals that the vertex gives, "
        "found it broken by about {:.2g} of the norm; check its layout, the order of its indices, "
        "halfGrid, and that the file was written to its end",
        seen.info.name, seen.symmetry->asymmetry()));
  }
  if (seen.symmetry) {
    require_pair_symmetry(*seen.symmetry, tensor, seen.info, sizes, seen.is_antisymmetrised);
  }
  if (!has_three_alike(tensor) || !seen.is_antisymmetrised) return;
  if (const double defect = seen.survey.defect(0, 1, -1); defect > tolerance) {
    throw InputError(fmt::format(
        "{}: expected the antisymmetry {} = -{}, found it broken by about {:.2g} of the norm; in "
        "spin orbitals the integrals are antisymmetrised. If these are, check {} and the order of "
        "the indices",
        seen.info.name, bracket(tensor, "||"), bracket(tensor, "||", {1, 0, 2}), defect,
        layout_of(seen.info)));
  }
}

}  // namespace tercet::checks
