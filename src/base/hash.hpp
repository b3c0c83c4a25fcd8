#pragma once

#include <cstdint>

namespace tercet {

/// SplitMix64's output function: a bijection in which every input bit reaches every output bit.
/// Checkpoints and synthetic inputs depend on it, so it must never change.
constexpr std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// A number in [0, 1) from the high bits of a hash.
constexpr double unit_interval(std::uint64_t hash) {
  return static_cast<double>(static_cast<std::int64_t>(hash >> 11U)) * 0x1p-53;
}

}  // namespace tercet
