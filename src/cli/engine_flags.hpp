#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags.hpp"
#include "engine/forecast.hpp"
#include "input/source.hpp"
#include "schema/options.hpp"

// The flags that tercet and tercet-bench share. What they fill must outlive `Flags::parse`.
namespace tercet::cli {

void add_option_flags(const Flags& flags, Section section, Options& options);
/// The sections that say what to compute and how. None for checkpoints.
void add_engine_flags(const Flags& flags, Options& options);

/// With the tensors of the method that the options name, or else the folder.
std::unique_ptr<Source> open_folder_for(const std::filesystem::path& folder,
                                        const Options& options);

/// The first three describe synthetic input or atrip's files, and the others only the former.
struct SizeFlags {
  std::optional<Index> no;
  std::optional<Index> nv;
  bool is_complex = false;
  std::optional<Index> naux;
  std::optional<std::uint64_t> seed;
  std::optional<Index> unpaired;
  bool spin_orbitals = false;
  std::vector<int> group;
  std::optional<Index> locals;

  void add_to(const Flags& flags);
  [[nodiscard]] bool any() const { return no || nv || is_complex || synthetic_flag() != nullptr; }
  /// Throws InputError if a flag was given that this other input would ignore.
  void refuse_for_folder() const;
  void refuse_for_files() const;
  /// Of the synthetic input: all that picks it, but for its sizes.
  [[nodiscard]] std::string description() const;
  /// A line for `require_agreement`.
  [[nodiscard]] std::string facts(bool is_synthetic) const;
  /// Throws InputError if a size is missing, or flags contradict each other.
  [[nodiscard]] std::unique_ptr<Source> open_synthetic(const Options& options) const;

 private:
  /// One that was given and is for synthetic input only, or null.
  [[nodiscard]] const char* synthetic_flag() const;
};

constexpr int max_ranks = 1 << 20;

/// --ranks, --gemm-rate, --bandwidth and --latency.
struct ClusterFlags {
  std::optional<int> ranks;
  std::optional<double> gemm_rate;
  std::optional<double> bandwidth;
  std::optional<double> latency;

  void add_to(const Flags& flags);
  /// All but --ranks, for a caller that varies those itself.
  void add_rates_to(const Flags& flags);
  [[nodiscard]] bool any() const { return ranks || gemm_rate || bandwidth || latency; }
  /// With the back end, threads and memory of `options`, and an assumption for what is not given.
  [[nodiscard]] Cluster cluster(const Options& options) const;
};

}  // namespace tercet::cli
