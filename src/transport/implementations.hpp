#pragma once

#include "transport/transport.hpp"

namespace tercet {

/// With `staging`, MPI sees only pinned host buffers. Without, it gets the messages' own pointers.
std::unique_ptr<Transport> open_mpi(const Communicator& comm, Device* staging);

/// Whether this MPI says that it takes device pointers.
bool mpi_is_cuda_aware();

bool built_with_nccl();
std::unique_ptr<Transport> open_nccl(const Communicator& comm);

}  // namespace tercet
