#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "base/index.hpp"

namespace tercet {

/// A few loaded values on their way into a block, with the address at which its owner stores them.
struct Packet {
  static constexpr int capacity = 4;

  Index offset;         ///< Bytes into the pool or the host tier.
  std::int32_t stride;  ///< Elements from one value to the next.
  std::uint32_t owner : 23;
  std::uint32_t count : 3;
  std::uint32_t element_bytes : 4;
  std::uint32_t on_host : 1;
  std::uint32_t adds : 1;  ///< To what is there.
  std::array<double, capacity> values;
};

static_assert(sizeof(Packet) == 48);

/// The type in which the back ends compute with elements.
template <class Element>
using RealOf = std::conditional_t<std::is_same_v<Element, double>, double, float>;

/// Writes a value as `Element`, unless it is to stay a double.
template <class Element>
constexpr void store_value(void* place, int element_bytes, double value, bool adds) {
  if constexpr (sizeof(Element) != sizeof(double)) {
    if (element_bytes == sizeof(double))
      return store_value<double>(place, element_bytes, value, adds);
  }
  using Real = RealOf<Element>;
  Element& target = *static_cast<Element*>(place);
  // Rounded before the sum too, so that the order of two terms leaves no trace.
  const auto rounded = static_cast<Element>(value);
  target =
      adds ? static_cast<Element>(static_cast<Real>(target) + static_cast<Real>(rounded)) : rounded;
}

template <class Element>
constexpr void store_packet(const Packet& packet, std::byte* memory) {
  const int bytes = packet.element_bytes;
  for (int n = 0; n < Packet::capacity && n < packet.count; ++n) {
    store_value<Element>(memory + packet.offset + Index{packet.stride} * n * bytes, bytes,
                         packet.values[n], packet.adds);
  }
}

}  // namespace tercet
