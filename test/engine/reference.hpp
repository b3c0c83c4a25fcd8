#pragma once

#include "engine/tensors.hpp"
#include "plan/task.hpp"

namespace tercet::test {

/// (T) and (cT) by plain loops over all six indices, as docs/method.md defines them.
Energy reference_energy(Tensors& tensors);

}  // namespace tercet::test
