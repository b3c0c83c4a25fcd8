#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>

#include "schema/report.hpp"
#include "solver/fit.hpp"
#include "tercet/tercet.h"
#include "tercet/tercet.hpp"

/// What the C interface's setters have noted, unchecked, and what the latest run has left.
struct tercet_job {
  /// An array or a callback.
  struct Given {
    const void* data = nullptr;
    tercet_fill fill = nullptr;
    void* context = nullptr;
    tercet::Shape shape;
    tercet::Shape strides;
    int flags = 0;
    tercet::Buffer own{};  ///< `data`, if the job has made it.
  };

  std::map<std::string, Given> tensors;
  std::map<std::string, tercet::OutputTensor> outputs;
  std::map<std::string, std::string> options;
  std::map<std::string, std::string> record;
  std::optional<tercet::solver::Fit> fit;
  MPI_Comm comm = MPI_COMM_NULL;
  std::optional<MPI_Fint> fortran_comm;  ///< Converted by the run, when MPI is known to be up.
  tercet_observer observer = nullptr;
  void* observer_context = nullptr;
  std::shared_ptr<tercet::Context> context;
  std::exception_ptr lost_setting;  ///< A setter ran out of memory.

  std::optional<tercet::Report> report;
  tercet::Numbers news;  ///< Of the progress or the iteration that is being observed.
  std::string message;
};

namespace tercet {

/// Turns the job's notes into a call of the C++ interface.
Report run_job(tercet_job& job);
void export_job(tercet_job& job, const std::string& folder);
/// As `tercet_set_fit` and `tercet_cut_vertex` in tercet.h.
void set_fit(tercet_job& job, tercet_fill fill, void* context, Index naux, Index functions);
void cut_vertex(tercet_job& job, const std::string& name, const double* coefficients,
                Index orbitals);

}  // namespace tercet
