#include "checkpoint/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include "tercet/error.hpp"

namespace tercet::checkpoint {
namespace {

namespace fs = std::filesystem;
using host::check_posix;
using host::Descriptor;

/// A killed job may have left a draft. Making the file anew also follows no link put in its place.
Descriptor create(const fs::path& path) {
  ::unlink(path.c_str());
  return {path, O_WRONLY | O_CREAT | O_EXCL};
}

/// Makes a rename last. Where that fails, a crash brings back the older file, which is whole too.
void sync_directory(const fs::path& path) {
  try {
    ::fsync(Descriptor(path, O_RDONLY | O_DIRECTORY).get());
  } catch (const std::system_error&) {
    return;
  }
}

/// A draft that replaces a file whole or not at all, even if the node loses power. One that is not
/// committed is removed. It lies in the target's directory, and nobody else may be writing it.
class Draft {
 public:
  explicit Draft(fs::path path) : path_(std::move(path)), file_(create(path_)) {}
  ~Draft() { ::unlink(path_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      bytes.remove_prefix(static_cast<std::size_t>(check_posix(written)));
    }
  }

  void commit(const fs::path& target) {
    // EINVAL: this file system cannot sync, which is no reason to save nothing.
    while (::fsync(file_.get()) != 0 && errno != EINVAL) {
      if (errno != EINTR) check_posix(-1);
    }
    file_.close();
    check_posix(std::rename(path_.c_str(), target.c_str()));
    sync_directory(target.parent_path());
  }

 private:
  fs::path path_;
  Descriptor file_;
};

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

bool is_at(const Descriptor& file, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// Follows links, dangling ones too, so that all names of a file share one lock and a link to
/// scratch space stays a link. The result is absolute, as a library's caller may change directory.
fs::path resolve(const fs::path& name) {
  constexpr int most_links = 40;  // Linux's limit. A loop is reported when the file is used.
  std::error_code error;
  fs::path path = fs::absolute(name, error);
  if (error) return name;
  for (int links = 0; links < most_links; ++links) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

}  // namespace

FileLock::FileLock(fs::path path) : path_(std::move(path)) {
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

File::File(std::string name) : name_(std::move(name)), path_(resolve(name_)) {}

bool File::exists() const {
  std::error_code ignored;
  return fs::exists(path_, ignored);
}

FileLock::Status File::claim() {
  if (const fs::file_status status = fs::status(path_); fs::exists(status)) {
    // A rename must never replace a device such as /dev/null.
    if (!fs::is_regular_file(status)) {
      throw InputError(fmt::format("is {}, expected a regular file",
                                   fs::is_directory(status) ? "a directory" : "a special file"));
    }
    if (::faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
      check_posix(-1);
    }
  }
  auto lock = std::make_unique<FileLock>(path_.string() + lock_ending);
  const FileLock::Status status = lock->status();
  if (status == FileLock::Status::busy) return status;

  // Without a lock, only a name of our own keeps two jobs from mixing their bytes.
  draft_ = path_.string() + draft_ending;
  if (status != FileLock::Status::held) draft_ += fmt::format("-{:08x}", std::random_device{}());
  Draft(draft_).append("trial");
  lock_ = std::move(lock);
  return status;
}

std::ifstream File::open() const {
  std::ifstream file(path_, std::ios::binary);
  if (!file) throw InputError("cannot be read: " + std::generic_category().message(errno));
  return file;
}

std::optional<Contents> File::read() const {
  if (!exists()) return {};
  std::ifstream file = open();
  const auto bytes = static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg());
  return decode(file.seekg(0), bytes);
}

void File::write(const std::function<void(const Sink&)>& produce) const {
  std::optional<Draft> file;
  std::exception_ptr failure;
  produce([&](std::string_view bytes) {
    try {
      if (!failure) (file ? *file : file.emplace(draft_)).append(bytes);
    } catch (const std::system_error&) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  file.value().commit(path_);
}

void File::remove() const { fs::remove(path_); }

}  // namespace tercet::checkpoint
