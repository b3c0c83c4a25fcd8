#pragma once

#include <memory>

#include "input/shape.hpp"
#include "method/needs.hpp"
#include "tercet/tercet.hpp"

namespace tercet {

/// Offers those of the caller's tensors that a run with these needs may use. Throws InputError if
/// one has the wrong shape. `input` must outlive the result.
std::unique_ptr<Source> open_input(const Input& input, const Needs& needs);

}  // namespace tercet
