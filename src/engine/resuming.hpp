#pragma once

#include <string_view>

#include "checkpoint/ledger.hpp"
#include "plan/planner.hpp"
#include "tercet/options.hpp"

// Which job a checkpoint is of, and which of its choices that fixes.
namespace tercet {

/// Why a job with these options and labels cannot go on from `saved`; empty if it can.
std::string_view obstacle_to_resuming(const Ledger& saved, const Options& options,
                                      std::uint64_t labels_fingerprint);
/// With the choices of labels and integrals that the checkpoint's job made.
Options as_begun(Options options, const Ledger& saved);

/// With the tile and the precision that the checkpoint's job took.
Constraints constraints_of(const Options& options, const Ledger& saved);

JobIdentity identity_of(const Sizes& sizes, const Recipe& recipe, std::uint64_t fingerprint);

}  // namespace tercet
