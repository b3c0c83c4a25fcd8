#pragma once

#include <cstdint>
#include <vector>

#include "device/device.hpp"

namespace tercet::bench {

/// Memory of any kind, and the seed of the words that belong in it.
struct Parcel {
  std::byte* data;
  Index bytes;  ///< A whole number of words.
  std::uint64_t seed;
};

/// Writes and checks test data. A word depends on its seed and its place, and is never zero, so
/// one that is lost, moved, stale or from the wrong sender shows.
class Payload {
 public:
  static constexpr Index word_bytes = sizeof(std::uint64_t);

  explicit Payload(Device& device) : device_(device), chunk_(MiB) {}

  void write(const Parcel& parcel);
  void erase(const Parcel& parcel);
  [[nodiscard]] Index count_wrong(const Parcel& parcel);

 private:
  /// Calls `visit` with the address, first word and number of words of each chunk.
  template <class Visit>
  void in_chunks(const Parcel& parcel, Visit visit);
  [[nodiscard]] std::byte* chunk_bytes();

  Device& device_;
  std::vector<std::uint64_t> chunk_;
};

}  // namespace tercet::bench
