#include "profile/range.hpp"

namespace tercet::profile {

Range::Range(const char* /*name*/) {}
Range::~Range() = default;

}  // namespace tercet::profile
