#include "host/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

namespace tercet::host {

Descriptor::Descriptor(const std::filesystem::path& path, int flags)
    : number_(check_posix(::open(path.c_str(), flags | O_CLOEXEC, 0666))) {}

Descriptor Descriptor::unnamed_in(const std::filesystem::path& folder) {
  std::string name = folder / "tercet-XXXXXX";  // Network file systems lack O_TMPFILE.
  const int number = check_posix(::mkostemp(name.data(), O_CLOEXEC));
  ::unlink(name.c_str());
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void Descriptor::close() { check_posix(::close(std::exchange(number_, -1))); }

}  // namespace tercet::host
