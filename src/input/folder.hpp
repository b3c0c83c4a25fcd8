#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "input/shape.hpp"
#include "method/needs.hpp"

namespace tercet {

/// Reads the headers of a cc4s folder, and no binary elements. It offers the tensors that a run
/// with these needs may use, and throws InputError if one is missing or unsound.
std::unique_ptr<Source> open_folder(const std::filesystem::path& folder, const Needs& needs = {});
/// Likewise, for needs that depend on what the folder records.
std::unique_ptr<Source> open_folder(const std::filesystem::path& folder,
                                    const std::function<Needs(const Calculation&)>& needs_for);

}  // namespace tercet
