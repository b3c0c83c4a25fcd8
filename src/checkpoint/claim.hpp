#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/file.hpp"

// Which file a job saves to, and which it resumes from.
namespace tercet::checkpoint {

using Warn = std::function<void(const std::string&)>;
/// How far a file would bring the job; nothing if the job cannot resume it.
using Worth = std::function<std::optional<double>(const File&)>;

struct Claim {
  /// Unclaimed if it cannot be written, and missing if every name is locked. Both are warnings.
  std::optional<File> own;
  /// A locked file that is worth more. Its holder may be a crashed node or a running job, and
  /// nothing tells which; so it is only ever read.
  std::optional<File> locked;
};

/// The names that a job may save under, one for each holder of a lock: `path`, `path`.copy-2, … or,
/// if that is empty, tercet-HASH.checkpoint, tercet-HASH-2.checkpoint, …
std::vector<std::string> names_for(const std::string& path, const Subject& subject);

/// What a job that runs alone may write for this `path`, in all its steps.
std::vector<std::string> files_of(const std::string& path);

/// Of the names that nobody holds, claims the one worth most, or else the first empty one. A
/// locked `path` is passed over if it holds nothing yet, or if `may_copy` and the job can resume
/// it. Throws InputError.
Claim claim(const std::string& path, const Subject& subject, bool may_copy, const Worth& worth,
            const Warn& warn);

/// Whether `path` or a copy of it exists or, if that is empty, any file with a default name.
bool may_exist(const std::string& path);

/// The file that `claim` would resume from, locked or not.
std::optional<File> worth_most(const std::string& path, const Subject& subject, const Worth& worth);

/// A message about a checkpoint, from a phrase such as "is damaged".
std::string about(std::string_view name, std::string_view phrase);

}  // namespace tercet::checkpoint
