#pragma once

#include <memory>

#include "backend/device.hpp"

namespace tercet::cuda {

std::unique_ptr<Backend> make_backend(const Plan& plan, Memory memory);

}  // namespace tercet::cuda
