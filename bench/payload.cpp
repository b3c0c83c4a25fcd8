#include "payload.hpp"

#include <algorithm>
#include <span>

#include "base/hash.hpp"

namespace tercet::bench {
namespace {

constexpr std::uint64_t word(std::uint64_t seed, Index place) {
  return mix(mix(seed) + place) | 1U;
}

}  // namespace

std::byte* Payload::chunk_bytes() { return std::as_writable_bytes(std::span(chunk_)).data(); }

template <class Visit>
void Payload::in_chunks(const Parcel& parcel, Visit visit) {
  const Index words = parcel.bytes / word_bytes;
  for (Index first = 0; first < words; first += std::ssize(chunk_)) {
    visit(parcel.data + first * word_bytes, first, std::min(std::ssize(chunk_), words - first));
  }
}

void Payload::write(const Parcel& parcel) {
  in_chunks(parcel, [&](std::byte* data, Index first, Index count) {
    for (Index n = 0; n < count; ++n) chunk_[n] = word(parcel.seed, first + n);
    device_.copy(data, chunk_bytes(), count * word_bytes);
  });
}

void Payload::erase(const Parcel& parcel) {
  in_chunks(parcel, [&](std::byte* data, Index first, Index count) {
    if (first == 0) std::fill_n(chunk_.begin(), count, 0);
    device_.copy(data, chunk_bytes(), count * word_bytes);
  });
}

Index Payload::count_wrong(const Parcel& parcel) {
  Index wrong = 0;
  in_chunks(parcel, [&](const std::byte* data, Index first, Index count) {
    device_.copy(chunk_bytes(), data, count * word_bytes);
    for (Index n = 0; n < count; ++n) wrong += chunk_[n] != word(parcel.seed, first + n) ? 1 : 0;
  });
  return wrong;
}

}  // namespace tercet::bench
