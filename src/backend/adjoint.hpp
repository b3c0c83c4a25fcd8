#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace tercet {

/// `plain` with a `compute` that also adds the derivatives of its tasks' energy to `sums`, in the
/// device's memory, as SumPlaces lays them out. The plan must be of a method that has an adjoint.
/// All arguments must outlive the result.
std::unique_ptr<Backend> with_adjoint(std::unique_ptr<Backend> plain, Device& device,
                                      const Plan& plan, Memory memory, std::byte* sums);

}  // namespace tercet
