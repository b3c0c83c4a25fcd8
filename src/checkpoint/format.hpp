#pragma once

#include <cstdint>
#include <istream>

#include "checkpoint/ledger.hpp"
#include "checkpoint/words.hpp"
#include "method/corrections.hpp"

// The bytes of a checkpoint, as docs/checkpoints.md gives them.
namespace tercet::checkpoint {

/// What a checkpoint is of.
struct Subject {
  JobIdentity job;
  Corrections corrections{};
  bool mixed = false;
  bool is_ccsd = false;  ///< Its file holds amplitudes, and no tasks: those of Λ for Λ-(T).

  [[nodiscard]] bool is_lambda() const { return corrections.first == Correction::lambda; }
  [[nodiscard]] const char* ending() const {
    return !is_ccsd ? ".checkpoint" : is_lambda() ? ".lambda" : ".ccsd";
  }
};

struct Contents {
  Subject subject;
  Ledger ledger;
};

void encode(const Subject& subject, const Ledger& ledger, const Sink& sink);

/// Reads a file of `bytes` bytes, in memory proportional to that. Throws InputError with a phrase
/// that can follow the file's name: "is damaged: …".
Contents decode(std::istream& file, std::uint64_t bytes);

/// The hash in a default file name. It must never change, or an upgrade would lose running jobs.
std::uint64_t digest(const Subject& subject);

}  // namespace tercet::checkpoint
