#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

namespace tercet::checkpoint {

/// Throws std::system_error if a POSIX call has failed.
template <class Result>
Result check_posix(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// An open file, which no program that this process starts inherits.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags)
      : number_(check_posix(::open(path.c_str(), flags | O_CLOEXEC, 0666))) {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }
  /// Unlike the destructor, reports an error: NFS may hold one back until now.
  void close() { check_posix(::close(std::exchange(number_, -1))); }

 private:
  int number_;
};

}  // namespace tercet::checkpoint
