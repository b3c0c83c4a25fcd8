#pragma once

#include "input/source.hpp"
#include "plan/task.hpp"

namespace tercet::test {

/// (T) and (cT) by plain loops over all six indices, as docs/method.md defines them. It
/// takes stored integrals. Without J, (cT) is 0.
Energy reference_energy(Source& source);

}  // namespace tercet::test
