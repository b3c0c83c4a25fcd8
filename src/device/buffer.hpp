#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace tercet {

/// Memory that knows how to free itself, on the host or on a GPU.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// The elements that start `offset` bytes into some memory.
template <class T>
T* elements_at(std::byte* memory, std::ptrdiff_t offset = 0) {
  return static_cast<T*>(static_cast<void*>(memory + offset));
}

}  // namespace tercet
