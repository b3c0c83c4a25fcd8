#pragma once

#include "input/source.hpp"
#include "method/labels.hpp"

namespace tercet {

/// The source's labels, or none if it has none. Throws InputError if they are unsound, or at odds
/// with the length of a packed tensor.
Labels read_labels(Source& source);

}  // namespace tercet
