#pragma once

namespace tercet {

/// Calls `visit(n)` for each n below `Count`, with no loop, so that what n picks is a constant.
template <int Count, class Visit>
constexpr void unrolled(const Visit& visit) {
  if constexpr (Count > 1) unrolled<Count - 1>(visit);
  visit(Count - 1);
}

}  // namespace tercet
