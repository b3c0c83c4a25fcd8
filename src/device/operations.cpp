#include "device/operations.hpp"

#include <algorithm>
#include <utility>

namespace tercet {

Reorder Reorder::sorted() const {
  struct Loop {
    Index extent;
    Index to;
    Index from;
  };
  std::array<Loop, 4> loops{};
  for (std::size_t n = 0; n < loops.size(); ++n)
    loops[n] = {extent[n], to_stride[n], from_stride[n]};
  std::ranges::sort(loops, {},
                    [](const Loop& loop) { return std::pair(loop.extent == 1, loop.to); });
  std::size_t last = 0;
  for (std::size_t n = 1; n < loops.size() && loops[n].extent != 1; ++n) {
    const Loop next = std::exchange(loops[n], {1, 0, 0});
    Loop& inner = loops[last];
    if (next.to == inner.to * inner.extent && next.from == inner.from * inner.extent &&
        inner.extent * next.extent < GiB) {
      inner.extent *= next.extent;
    } else {
      loops[++last] = next;
    }
  }
  auto* const fastest = std::min_element(loops.data(), &loops[last] + 1, [](Loop x, Loop y) {
    return std::pair(x.from == 0, x.from) < std::pair(y.from == 0, y.from);
  });
  if (fastest != loops.data()) std::rotate(&loops[1], fastest, fastest + 1);

  Reorder result = *this;
  for (std::size_t n = 0; n < loops.size(); ++n) {
    result.extent[n] = narrow(loops[n].extent);
    result.to_stride[n] = loops[n].to;
    result.from_stride[n] = loops[n].from;
  }
  return result;
}

}  // namespace tercet
