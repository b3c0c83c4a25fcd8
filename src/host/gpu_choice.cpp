#include "host/gpu_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "tercet/error.hpp"

namespace tercet::host {

std::optional<int> launcher_local_rank() {
  // Slurm's comes last, as the ranks of an mpirun within a job inherit it.
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    const char* text = std::getenv(name);
    if (int rank = 0; text != nullptr && std::istringstream(text) >> rank && rank >= 0) return rank;
  }
  return {};
}

int local_rank(std::span<const std::optional<int>> by_launcher, int mine) {
  const std::set distinct(by_launcher.begin(), by_launcher.end());
  const bool is_usable = distinct.size() == by_launcher.size() && !distinct.contains(std::nullopt);
  return is_usable ? by_launcher[mine].value() : mine;
}

int choose_gpu(std::optional<int> asked, std::optional<int> current, int local_rank, int count) {
  const int gpu = asked.value_or(current.value_or(local_rank % std::max(count, 1)));
  if (gpu < 0 || gpu >= count) {
    throw InputError(
        fmt::format("there is no device {}: this process sees {}, numbered from 0 in the order of "
                    "CUDA_VISIBLE_DEVICES",
                    gpu, counted(count, "GPU")));
  }
  return gpu;
}

}  // namespace tercet::host
