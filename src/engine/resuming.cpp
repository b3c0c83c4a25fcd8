#include "engine/resuming.hpp"

#include "engine/methods.hpp"

namespace tercet {

std::string_view obstacle_to_resuming(const Ledger& saved, const Options& options,
                                      std::uint64_t labels_fingerprint) {
  if (saved.labels == 0) return {};
  if (!options.symmetry) {
    return "was begun with the orbitals' labels, and resumes only with --symmetry on";
  }
  return saved.labels == labels_fingerprint ? ""
                                            : "is of another input: the orbitals' labels differ";
}

Options as_begun(Options options, const Ledger& saved) {
  options.symmetry = saved.labels != 0;
  if (options.integrals == Integrals::automatic) {
    options.integrals = saved.from_vertex ? Integrals::vertex : Integrals::stored;
  }
  return options;
}

Constraints constraints_of(const Options& options, const Ledger& saved) {
  Constraints constraints = constraints_of(options);
  constraints.tile = saved.tile;
  constraints.tile_is_saved = true;
  if (saved.low.empty() && !saved.exact.empty()) constraints.mixed = false;  // FP64 was chosen.
  return constraints;
}

JobIdentity identity_of(const Sizes& sizes, const Recipe& recipe, std::uint64_t fingerprint) {
  return {sizes.no,        sizes.nv,      recipe.is_complex, fingerprint,
          sizes.reference, sizes.no_beta, sizes.nv_beta};
}

}  // namespace tercet
