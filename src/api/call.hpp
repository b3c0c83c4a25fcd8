#pragma once

#include <exception>

#include "tercet/tercet.hpp"

namespace tercet {

/// Throws InputError unless MPI is of the family that tercet was built with, and is running.
void require_running_mpi();

/// `triples`, for a caller that may have found a `mistake` in this rank's arguments. If any rank
/// has, all ranks throw it.
Report call_engine(const Input& input, const Options& options, MPI_Comm parent,
                   const Observer& observer, Context* kept, const std::exception_ptr& mistake);

/// As `tercet_write_folder` in tercet.h.
void export_input(Input input, const Options& given, const Observer& observer,
                  const std::string& folder);

}  // namespace tercet
