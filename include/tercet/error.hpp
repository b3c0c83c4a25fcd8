#pragma once

#include <stdexcept>
#include <string>

namespace tercet {

/// The base of everything that tercet throws.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad input or options. Thrown on all ranks together.
class __attribute__((visibility("default"))) InputError : public Error {
 public:
  using Error::Error;
};

/// The job does not fit. Thrown on all ranks together.
class __attribute__((visibility("default"))) MemoryError : public Error {
 public:
  using Error::Error;
};

/// A GPU is missing or has failed. May be thrown on one rank alone, and may leave MPI requests
/// unfinished: call MPI_Abort, not MPI_Finalize.
class __attribute__((visibility("default"))) DeviceError : public Error {
 public:
  using Error::Error;
};

/// MPI or NCCL has failed, or a rank missed its deadline. Treat it like a DeviceError.
class __attribute__((visibility("default"))) CommunicationError : public Error {
 public:
  using Error::Error;
};

}  // namespace tercet
