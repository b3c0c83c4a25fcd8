#include "checkpoint/claim.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/stopwatch.hpp"
#include "tercet/error.hpp"

namespace tercet::checkpoint {
namespace {

constexpr int most_holders = 64;

/// A job that has just been killed holds its lock until its rank 0 is gone. Its successor waits so
/// long rather than leave that file behind.
constexpr double patience_seconds = 2;

struct Candidate {
  File file;
  bool exists;
  std::optional<double> worth;
};

/// The best first. Beside a given path, only copies that the job can resume count.
std::vector<Candidate> candidates(const std::string& path, const Subject& subject,
                                  const Worth& worth) {
  std::vector<Candidate> all;
  for (const std::string& name : names_for(path, subject)) {
    File file(name);
    const bool exists = file.exists();
    const std::optional<double> value = exists ? worth(file) : std::nullopt;
    if (path.empty() || name == path || !exists || value)
      all.push_back({std::move(file), exists, value});
  }
  std::stable_sort(all.begin(), all.end(), [](const Candidate& x, const Candidate& y) {
    return std::tie(x.exists, x.worth) > std::tie(y.exists, y.worth);
  });
  return all;
}

/// False if another holds the file.
bool take(File& file, const Stopwatch& waited, const Warn& warn) {
  try {
    FileLock::Status status = file.claim();
    while (status == FileLock::Status::busy && file.exists() &&
           waited.seconds() < patience_seconds) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      status = file.claim();
    }
    if (status == FileLock::Status::unsupported) {
      warn(about(file.name(),
                 "is on a file system without locks, so a second job with this path would go "
                 "unnoticed and replace this one's progress with its own"));
    }
    return file.is_claimed();
  } catch (const InputError& error) {
    throw InputError(about(file.name(), error.what()));
  }
}

}  // namespace

std::vector<std::string> names_for(const std::string& path, const Subject& subject) {
  const std::string stem = fmt::format("tercet-{:016x}", digest(subject));
  const std::string ending = subject.ending();
  std::vector<std::string> names{path.empty() ? stem + ending : path};
  for (int n = 2; n <= most_holders; ++n) {
    names.push_back(path.empty() ? fmt::format("{}-{}{}", stem, n, ending)
                                 : fmt::format("{}.copy-{}", path, n));
  }
  return names;
}

std::vector<std::string> files_of(const std::string& path) {
  const Subject ccsd{.job = {}, .is_ccsd = true};
  const Subject lambda{.job = {}, .corrections = {Correction::lambda}, .is_ccsd = true};
  std::vector<std::string> files;
  for (const std::string& name : {path, path + ccsd.ending(), path + lambda.ending()})
    files.insert(files.end(), {name, name + File::lock_ending, name + File::draft_ending});
  return files;
}

Claim claim(const std::string& path, const Subject& subject, bool may_copy, const Worth& worth,
            const Warn& warn) {
  std::vector<Candidate> all = candidates(path, subject, worth);
  Candidate& best = all.front();
  const bool can_copy = may_copy && best.worth;
  const Stopwatch waited;
  for (Candidate& next : all) {
    const std::string name = next.file.name();
    try {
      if (!take(next.file, waited, warn)) {
        if (path.empty() || can_copy || !next.file.exists()) continue;
        throw InputError(
            about(name,
                  "is in use by a running job; give each its own --checkpoint-path or, "
                  "if that job has crashed, remove " +
                      name + File::lock_ending));
      }
      if (&next != &best) {
        warn(about(
            best.file.name(),
            "is in use by a running job, or still locked by a crashed one, so this one saves to " +
                name));
      }
    } catch (const std::system_error& error) {
      const std::string unwritable = about(name, "cannot be written: " + error.code().message());
      if (!path.empty()) throw InputError(unwritable);
      warn(unwritable + "; this run will not be saved (see --checkpoint-path)");
    }
    if (can_copy && best.worth > next.worth) return {std::move(next.file), std::move(best.file)};
    return {std::move(next.file), {}};
  }
  warn(
      fmt::format("other jobs hold all {} checkpoint names of this one; this run will not be saved "
                  "(see --checkpoint-path)",
                  most_holders));
  return {};
}

bool may_exist(const std::string& path) {
  if (!path.empty()) {
    return std::ranges::any_of(names_for(path, {}),
                               [](const auto& name) { return File(name).exists(); });
  }
  std::error_code error;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(".", error),
      [](const auto& entry) { return entry.path().extension() == ".checkpoint"; });
}

std::optional<File> worth_most(const std::string& path, const Subject& subject,
                               const Worth& worth) {
  std::vector<Candidate> all = candidates(path, subject, worth);
  if (!all.front().worth) return {};
  return std::move(all.front().file);
}

std::string about(std::string_view name, std::string_view phrase) {
  return fmt::format("the checkpoint {} {}", name, phrase);
}

}  // namespace tercet::checkpoint
