#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>

#include "checkpoint/format.hpp"
#include "host/descriptor.hpp"

namespace tercet::checkpoint {

/// The kernel's lock on a file that exists for that alone. It ends with its holder, however that
/// ends, so a file left by a killed job means nothing and the next holder removes it.
class FileLock {
 public:
  enum class Status {
    held,
    busy,         ///< Another holds it, in this process or any other.
    unsupported,  ///< The file system has no locks.
  };

  /// Does not wait. Throws std::system_error if the file cannot be made.
  explicit FileLock(std::filesystem::path path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  [[nodiscard]] Status status() const { return status_; }

 private:
  std::filesystem::path path_;
  std::optional<host::Descriptor> file_;
  Status status_ = Status::busy;
};

/// A checkpoint's file, which need not exist yet, with the lock and the draft that lie beside it.
class File {
 public:
  // What those two add to its name.
  static constexpr const char* lock_ending = ".lock";
  static constexpr const char* draft_ending = ".draft";

  explicit File(std::string name);

  /// The path as the user knows it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool exists() const;

  /// Takes the lock and, unless it is busy, tries a write. Throws std::system_error.
  FileLock::Status claim();
  [[nodiscard]] bool is_claimed() const { return lock_ != nullptr; }

  /// Throws InputError with a phrase.
  [[nodiscard]] std::ifstream open() const;
  /// Nothing if there is no file. Throws InputError as `decode` does.
  [[nodiscard]] std::optional<Contents> read() const;
  /// These two need the claim, and throw std::system_error. `produce` is never cut short by that,
  /// so it may be collective.
  void write(const std::function<void(const Sink&)>& produce) const;
  void remove() const;

 private:
  std::string name_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::unique_ptr<FileLock> lock_;
};

}  // namespace tercet::checkpoint
