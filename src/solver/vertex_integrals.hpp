#pragma once

#include <memory>
#include <span>

#include "device/device.hpp"
#include "input/source.hpp"

namespace tercet {

/// `source` with ⟨ab|ij⟩ and ⟨ij|ka⟩, and if wished ⟨ab|ci⟩, made from its vertex on `device` as
/// they are read, in place of any that it stores. They are whole and plain: not antisymmetrised,
/// even in spin orbitals. The blocks of the vertex that they need are read once if `room`, in the
/// device's memory, holds them, and else for each box. All arguments must outlive the result.
std::unique_ptr<Source> integrals_from_vertex(Source& source, Device& device,
                                              std::span<std::byte> room, bool with_ppph = false);
/// All three, on the CPU, with memory of its own.
std::unique_ptr<Source> integrals_from_vertex(Source& source);

}  // namespace tercet
