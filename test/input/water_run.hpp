#pragma once

#include <filesystem>

#include "input/samples.hpp"
#include "support/files.hpp"
#include "support/folder_writer.hpp"
#include "support/process.hpp"

namespace tercet::test {

/// Water in a folder that a test may change. Each check runs `tercet` on it, with 1 and 3 ranks.
struct WaterRun {
  WaterRun() { write(); }

  /// Makes the folder anew, from `water` or another source.
  void write(const FolderStyle& style = {}) { write(water, style); }
  void write(Source& source, const FolderStyle& style = {}) const;

  /// Standard error must have each of `warning` once.
  void check_energy(double expected, Words warning = {}) const;

  /// All ranks must exit with 2, within a cap on memory, and one must say each of `words`.
  void check_refused(Words words, const Arguments& flags = {}) const;

  Arrays water = water_arrays();
  TemporaryFolder scratch;
  std::filesystem::path folder = scratch / "water";
};

}  // namespace tercet::test
