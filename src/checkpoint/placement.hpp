#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/slot.hpp"

// Which file a job gets. Both ways throw InputError with a whole message.
namespace tercet::checkpoint {

using Warn = std::function<void(const std::string&)>;
/// How far a filled slot would bring the job.
using Worth = std::function<double(const Slot&)>;

/// The path that the user gave, claimed.
Slot claim_given(const std::string& path, const Warn& warn);

/// Of the default names that no live job holds, the one worth most, or else the first empty one.
/// Where it cannot be written, that is a warning and the slot comes back unclaimed.
std::optional<Slot> claim_default(const Subject& subject, const Worth& worth, const Warn& warn);

/// tercet-HASH.checkpoint, tercet-HASH-2.checkpoint, …: one for each live job of one subject.
std::vector<std::string> default_names(const Subject& subject);

/// A message about a checkpoint, from a phrase such as "is damaged".
std::string about(const Slot& slot, std::string_view phrase);

}  // namespace tercet::checkpoint
