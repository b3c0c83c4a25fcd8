#include "trace/range.hpp"

namespace tercet::trace {

Range::Range(const char* /*name*/) {}
Range::~Range() = default;

}  // namespace tercet::trace
