#pragma once

#include "base/index.hpp"

namespace tercet::host {

/// The bytes that the processes of this job on this node can still take between them: what the
/// kernel calls available, within the limits of the cgroup.
Index free_memory();

/// The bytes that this process can still map under `ulimit -v`.
Index free_address_space();

}  // namespace tercet::host
