#pragma once

namespace tercet::trace {

/// An NVTX range in the `tercet` domain, on this thread, for as long as it lives.
class Range {
 public:
  explicit Range(const char* name);
  ~Range();  // NOLINT(performance-trivially-destructible): only so in a build without NVTX.
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

}  // namespace tercet::trace
