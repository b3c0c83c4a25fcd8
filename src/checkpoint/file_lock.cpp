#include "checkpoint/file_lock.hpp"

#include <sys/stat.h>

namespace tercet::checkpoint {
namespace {

/// A record lock, since some parallel file systems keep flock(2) within one node. It belongs to the
/// open file rather than the process, so that it also parts two engines in one process.
FileLock::Status try_lock(const Descriptor& file) {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  whole.l_whence = SEEK_SET;
  while (::fcntl(file.get(), F_OFD_SETLK, &whole) != 0) {
    if (errno == EAGAIN || errno == EACCES) return FileLock::Status::busy;
    if (errno != EINTR) return FileLock::Status::unsupported;
  }
  return FileLock::Status::held;
}

bool is_at(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)) {
  // The last holder may have removed the file between our open and our lock, which then guards
  // nothing. If that seems to happen every time, the file system has no lasting inode numbers.
  constexpr int attempts = 100;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    file_.emplace(path_, O_RDWR | O_CREAT | O_NOFOLLOW);
    status_ = try_lock(*file_);
    if (status_ != Status::held || is_at(*file_, path_)) return;
  }
  status_ = Status::unsupported;
}

FileLock::~FileLock() {
  if (status_ != Status::busy && is_at(*file_, path_)) ::unlink(path_.c_str());
}

}  // namespace tercet::checkpoint
