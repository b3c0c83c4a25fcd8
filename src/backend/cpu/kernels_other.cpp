#include "backend/cpu/kernels.hpp"

namespace tercet::cpu {

std::vector<Kernels> tuned_kernels() { return {}; }

}  // namespace tercet::cpu
