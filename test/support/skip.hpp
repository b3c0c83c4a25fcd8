#pragma once

#include <string>

namespace tercet::test {

/// Counts the running case as skipped: `if (!has_gpu()) return skip("no GPU");`
void skip(const std::string& reason);

}  // namespace tercet::test
