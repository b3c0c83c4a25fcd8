#pragma once

#include <string>

namespace tercet::cli {

/// The release and what is compiled in, on several lines. It starts neither MPI nor CUDA.
std::string version_text();

}  // namespace tercet::cli
