#include <mpi.h>

#include <cstdlib>
#include <string_view>

#include "transport/implementations.hpp"

#ifdef TERCET_HAVE_MPI_EXT_H
#include <mpi-ext.h>
#endif

namespace tercet {

bool mpi_is_cuda_aware() {
  // Cray's MPI has no query. It refuses to start if this is set and its GPU layer is not linked.
  const char* cray = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  if (cray != nullptr && std::string_view(cray) == "1") return true;
#ifdef TERCET_HAVE_MPIX_QUERY_CUDA
  int started = 0;
  MPI_Initialized(&started);
  return started != 0 && MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

}  // namespace tercet
