#pragma once

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace tercet::host {

/// Throws std::system_error if a POSIX call has failed.
template <class Result>
Result check_posix(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// An open file, which no program that this process starts inherits. Throws std::system_error.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags);
  /// A new file that has no name.
  static Descriptor unnamed_in(const std::filesystem::path& folder);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }
  /// Unlike the destructor, reports an error: NFS may hold one back until now.
  void close();

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

}  // namespace tercet::host
