#pragma once

#include <filesystem>
#include <optional>

#include "checkpoint/descriptor.hpp"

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
  std::optional<Descriptor> file_;
  Status status_ = Status::busy;
};

}  // namespace tercet::checkpoint
