#include "backend/cpu/kernels.hpp"

#include "backend/cpu/energy.hpp"

namespace tercet::cpu {

std::vector<Kernels> usable_kernels() {
  std::vector<Kernels> sets = tuned_kernels();
  sets.push_back({"portable", {nullptr, subtask_energy}, {nullptr, subtask_energy}});
  return sets;
}

}  // namespace tercet::cpu
