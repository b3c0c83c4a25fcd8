#pragma once

#include <string>
#include <string_view>

#include "base/index.hpp"

namespace tercet {

/// "1 rank", "2 ranks".
std::string counted(Index count, const std::string& noun);

/// A size as `--memory` takes it, rounded up: "700M", "1.5G".
std::string size_text(Index bytes);

/// Foreign text as one line of UTF-8 that a terminal only shows: all else becomes a space.
std::string one_line(std::string_view text);

/// ASCII only, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace tercet
