#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/index.hpp"

namespace tercet {

/// The size of a file that is there to be read. Throws InputError at anything else: no file, a
/// broken link, a folder, a pipe, or the pointer that Git LFS leaves in a file's place.
Index checked_file_size(const std::filesystem::path& file);

/// Throws InputError with the system's words for `error`, an errno.
[[noreturn]] void refuse_unreadable(const std::filesystem::path& file, int error);

/// A file's text as a message may show it: in quotes, short, and with no control characters.
std::string excerpt(std::string_view text);

}  // namespace tercet
