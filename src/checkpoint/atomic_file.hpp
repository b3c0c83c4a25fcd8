#pragma once

#include <filesystem>
#include <string_view>

#include "checkpoint/descriptor.hpp"

namespace tercet::checkpoint {

/// A draft that replaces a file whole or not at all, even if the node loses power. Every member
/// throws std::system_error, and a draft that is not committed is removed.
class AtomicFile {
 public:
  /// `draft` is in the target's directory, and nobody else may be writing it.
  explicit AtomicFile(std::filesystem::path draft);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void append(std::string_view bytes);
  void commit(const std::filesystem::path& target);

 private:
  std::filesystem::path draft_;
  Descriptor file_;
};

}  // namespace tercet::checkpoint
