#pragma once

#include <string>

#include "base/index.hpp"

namespace tercet {

/// A size as `--memory` takes it, rounded up: "700M", "1.5G".
std::string size_text(Index bytes);

}  // namespace tercet
