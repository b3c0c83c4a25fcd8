#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/index.hpp"

namespace tercet {

/// A few loaded values on their way into a block, with the address at which its owner stores them.
struct Run {
  static constexpr int capacity = 4;

  Index offset;         ///< Bytes into the pool or the host tier.
  std::int32_t stride;  ///< Elements from one value to the next.
  std::uint32_t owner : 24;
  std::uint32_t count : 3;
  std::uint32_t element_bytes : 4;
  std::uint32_t on_host : 1;
  std::array<double, capacity> values;
};

static_assert(sizeof(Run) == 48);

/// Writes the values of `run` into `memory`: as `Element`, unless they are to stay doubles.
template <class Element>
constexpr void store_run(const Run& run, std::byte* memory) {
  if constexpr (sizeof(Element) != sizeof(double)) {
    if (run.element_bytes == sizeof(double)) return store_run<double>(run, memory);
  }
  auto* target = static_cast<Element*>(static_cast<void*>(memory + run.offset));
  for (int n = 0; n < Run::capacity; ++n) {
    if (n < run.count) target[Index{n} * run.stride] = static_cast<Element>(run.values[n]);
  }
}

}  // namespace tercet
