#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "checkpoint/file_lock.hpp"
#include "checkpoint/format.hpp"

namespace tercet::checkpoint {

/// A place for a checkpoint, with the lock and the draft that lie beside it.
class Slot {
 public:
  explicit Slot(std::string name);

  /// The path as the user knows it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_filled() const;

  /// Takes the lock and, unless it is busy, tries a write. Throws std::system_error.
  FileLock::Status claim();
  [[nodiscard]] bool is_claimed() const { return lock_ != nullptr; }

  /// Nothing if there is no file. Throws InputError as `decode` does.
  [[nodiscard]] std::optional<Contents> read() const;
  /// These two need the claim, and throw std::system_error.
  void write(const Subject& subject, const Ledger& ledger) const;
  void remove() const;

 private:
  std::string name_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::unique_ptr<FileLock> lock_;
};

}  // namespace tercet::checkpoint
