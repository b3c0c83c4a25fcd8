#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "cli/engine_flags.hpp"
#include "cli/json.hpp"
#include "comm/communicator.hpp"

namespace tercet::bench {

/// What every benchmark takes: an input, the engine's options and --json.
struct JobFlags {
  Options options;
  std::optional<std::filesystem::path> folder;
  cli::SizeFlags sizes;
  std::string json_path;

  void add_to(const cli::Flags& flags);

  [[nodiscard]] bool has_input() const;
  /// Reads headers only. Collective. Throws InputError.
  [[nodiscard]] std::unique_ptr<Source> open(const Communicator& comm) const;
  [[nodiscard]] std::string description() const;
  /// The members with which every benchmark's JSON begins.
  [[nodiscard]] cli::Json heading(const std::string& benchmark) const;
};

}  // namespace tercet::bench
