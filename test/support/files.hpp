#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tercet::test {

/// A file of the source tree, which tests must not write to: `source_path("examples/water")`.
std::filesystem::path source_path(const std::filesystem::path& relative);
/// A file of the build tree: `build_path("tercet")`.
std::filesystem::path build_path(const std::filesystem::path& relative);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new, empty folder that is removed with its owner.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace tercet::test
