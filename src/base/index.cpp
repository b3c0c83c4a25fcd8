#include "base/index.hpp"

#include <string>
#include <utility>

#include "tercet/error.hpp"

namespace tercet {

int narrow(Index n) {
  if (!std::in_range<int>(n)) {
    throw Error("a size of " + std::to_string(n) +
                " is past the 32 bits that BLAS and MPI take; use smaller tiles");
  }
  return static_cast<int>(n);
}

}  // namespace tercet
