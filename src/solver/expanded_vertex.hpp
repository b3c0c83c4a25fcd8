#pragma once

#include <memory>

#include "input/source.hpp"

namespace tercet {

/// In place of any vertex, it offers that one's integrals as stored ones, which are not packed.
std::unique_ptr<Source> with_vertex_expanded(std::unique_ptr<Source> source);

}  // namespace tercet
