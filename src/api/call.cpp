#include "api/call.hpp"

#include <fmt/format.h>

#include <string>

#include "api/caller_source.hpp"
#include "context/context.hpp"
#include "engine/engine.hpp"
#include "engine/request.hpp"
#include "method/corrections.hpp"
#include "schema/agreement.hpp"
#include "schema/options.hpp"

namespace tercet {
namespace {

#ifdef OPEN_MPI
constexpr std::string_view other_mpi = "MPICH";
#else
constexpr std::string_view other_mpi = "Open MPI";
#endif

/// The two families' handles differ, so the first call with one would crash. It happens where a
/// program loads an MPI of its own, as a prebuilt mpi4py does.
void refuse_other_mpi() {
  std::string version(64 * KiB, '\0');  // Past either family's MPI_MAX_LIBRARY_VERSION_STRING.
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  if (!version.starts_with(other_mpi)) return;
  throw InputError(fmt::format(
      "this program runs on {}, but tercet was built with another MPI; configure it with MPICXX "
      "set to this one's wrapper",
      other_mpi));
}

void check_parent(MPI_Comm parent) {
  if (parent == MPI_COMM_NULL) return;
  require_running_mpi();
  int is_inter = 0;
  MPI_Comm_test_inter(parent, &is_inter);
  if (is_inter != 0) throw InputError("the communicator is an inter-communicator; merge it first");
}

}  // namespace

void require_running_mpi() {
  refuse_other_mpi();
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) throw InputError("a communicator was given, but MPI has been finalised");
  if (started == 0) {
    throw InputError(
        "a communicator was given, but MPI has not started: call MPI_Init first, from the MPI "
        "library that tercet was built with");
  }
}

Report call_engine(const Input& input, const Options& options, MPI_Comm parent,
                   const Observer& observer, Context* kept, const std::exception_ptr& mistake) {
  check_parent(parent);
  // A timeout that makes no sense is refused later, by all ranks, which takes a sound one.
  const double timeout = options.timeout.value_or(-1);
  Report report;
  const auto call = [&](Context& context, Communicator& comm) {
    comm.together("checking the arguments", [&] {
      if (mistake) std::rethrow_exception(mistake);
    });
    const Options agreed = agreed_options(comm, options);
    std::unique_ptr<Source> source;
    comm.together("checking the arguments", [&] {
      validate(agreed);
      source = open_input(input, needs_of(as_recorded(agreed, input.calculation)));
    });
    require_agreement(comm, source_facts(*source));
    report = run(*source, agreed, comm, observer, {}, {}, &context);
  };
  Context::serve(kept, parent, timeout >= 0 ? timeout : Communicator::default_timeout, call);
  return report;
}

std::shared_ptr<Context> api::make_context() { return std::make_shared<Context>(); }

Report api::triples(const Input& input, const Options& options, MPI_Comm comm,
                    const Observer& observer, const std::shared_ptr<Context>& context) {
  return call_engine(input, options, comm, observer, context.get(), nullptr);
}

}  // namespace tercet
