#include "checkpoint/atomic_file.hpp"

#include <cstdio>

namespace tercet::checkpoint {
namespace {

/// A killed job may have left a draft. Making the file anew also follows no link put in its place.
Descriptor create(const std::filesystem::path& path) {
  ::unlink(path.c_str());
  return {path, O_WRONLY | O_CREAT | O_EXCL};
}

/// Makes a rename last. Where that fails, a crash brings back the older file, which is whole too.
void sync_directory(const std::filesystem::path& path) {
  try {
    ::fsync(Descriptor(path, O_RDONLY | O_DIRECTORY).get());
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path draft)
    : draft_(std::move(draft)), file_(create(draft_)) {}

AtomicFile::~AtomicFile() { ::unlink(draft_.c_str()); }

void AtomicFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    bytes.remove_prefix(static_cast<std::size_t>(check_posix(written)));
  }
}

void AtomicFile::commit(const std::filesystem::path& target) {
  // EINVAL: this file system cannot sync, which is no reason to save nothing.
  while (::fsync(file_.get()) != 0 && errno != EINVAL) {
    if (errno != EINTR) check_posix(-1);
  }
  file_.close();
  check_posix(std::rename(draft_.c_str(), target.c_str()));
  sync_directory(target.parent_path());
}

}  // namespace tercet::checkpoint
