#include "cli/program.hpp"

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string_view>
#include <thread>

#include "cli/flags.hpp"
#include "cli/launcher.hpp"
#include "device/device.hpp"
#include "host/limits.hpp"
#include "plan/planner.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

using namespace std::chrono_literals;

void print_error(const std::string& message) {
  std::fprintf(stderr, "tercet: error: %s\n", message.c_str());
}

/// What the exception that is being handled means to the user.
Failure current_failure() {
  const std::string internal = "an internal fault of tercet, not of the input: ";
  try {
    throw;
  } catch (const InputError& error) {
    return {exit_code::bad_input, error.what()};
  } catch (const DoesNotFit& error) {
    return {exit_code::out_of_memory, error.what(), error.fewest_ranks};
  } catch (const MemoryError& error) {
    return {exit_code::out_of_memory, error.what()};
  } catch (const std::bad_alloc&) {
    return {exit_code::out_of_memory, "not enough host memory"};
  } catch (const Error& error) {
    return {exit_code::failure, error.what()};
  } catch (const std::exception& error) {
    return {exit_code::failure, internal + error.what()};
  } catch (...) {
    return {exit_code::failure, internal + "an exception of unknown type"};
  }
}

int tell(const Failure& failure, const ReportFile& file) {
  print_error(failure.error);
  file.fail(failure);
  return failure.exit_code;
}

/// MPI_Init and MPI_Finalize wait for all ranks and cannot be polled, so an alarm bounds them.
void with_alarm(double timeout, const std::function<void()>& call) {
  constexpr double least_seconds = 60;  // A launcher is slower than any step.
  constexpr double most_seconds = 1e9;
  const auto before = std::signal(SIGALRM, [](int) {
    constexpr std::string_view message =
        "tercet: error: MPI's start or end timed out, waiting for another rank\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(exit_code::failure);
  });
  if (timeout > 0) alarm(static_cast<unsigned>(std::clamp(timeout, least_seconds, most_seconds)));
  call();
  alarm(0);
  std::signal(SIGALRM, before);
}

/// Ends all ranks after the error that is being handled, which the others do not know of.
[[noreturn]] void abort_job(const ReportFile& file) {
  const Failure failure = current_failure();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    tell(failure, file);
  } else {
    print_error(failure.error);
    file.fail_alone(failure, rank);
  }
  std::this_thread::sleep_for(100ms);  // An abort drops the output that the launcher has not read.
  MPI_Abort(MPI_COMM_WORLD, failure.exit_code);
  _exit(failure.exit_code);
}

/// A command, or the mistake that was found in its place.
struct Parsed {
  Command command;
  std::exception_ptr mistake{};
};

Parsed parse_or_explain(int argc, char** argv, const std::function<Command()>& parse,
                        const Launcher& launcher) {
  std::string json_path;  // Stays empty if even a failure must not be written there.
  try {
    check_json_path(argc, argv);
    json_path = json_path_in(argc, argv);
    return {parse()};
  } catch (const Answer& answer) {
    const auto print = [answer](Communicator&, Output&) {
      std::fputs(answer.text.c_str(), stdout);
      return exit_code::done;
    };
    return {{.work = print, .needs_mpi = false}};
  } catch (...) {
    // The other ranks may have been given a sound command line, and then wait for this one.
    return {{.work = {},
             .needs_mpi = launcher.size > 1 && !launcher.is_interactive,
             .json_path = json_path},
            std::current_exception()};
  }
}

int run_guarded(const Parsed& parsed, Communicator& comm, ReportFile& file) {
  try {
    comm.together("reading the command line", [&] {
      if (parsed.mistake) std::rethrow_exception(parsed.mistake);
      if (comm.is_root()) file.open();
    });
    Output output(comm, file);
    return parsed.command.work(comm, output);
  } catch (const std::exception& error) {
    if (comm.size() > 1 && !is_shared_by_all_ranks(error)) abort_job(file);
    return comm.is_root() ? tell(current_failure(), file) : current_failure().exit_code;
  } catch (...) {
    if (comm.size() > 1) abort_job(file);
    return tell(current_failure(), file);
  }
}

/// For all processes but the first, where no MPI joins them.
int leave_to_first(int code) {
  // The first exit with an error may make the launcher end the process that tells of it.
  if (code != exit_code::done) std::this_thread::sleep_for(1s);
  return code;
}

int run_alone(const Parsed& parsed, const Launcher& launcher, ReportFile& file) {
  if (launcher.rank != 0) {
    return leave_to_first(parsed.mistake ? exit_code::bad_input : exit_code::done);
  }
  Communicator alone;
  return run_guarded(parsed, alone, file);
}

int run_in_mpi(const Parsed& parsed, const Launcher& launcher, ReportFile& file, double timeout,
               int thread_level) {
  try {
    Communicator comm(MPI_COMM_WORLD, timeout);
    if (comm.size() == 1 && launcher.size > 1) {
      if (parsed.mistake) return run_alone(parsed, launcher, file);
      return launcher.rank == 0 ? tell({exit_code::bad_input, launcher.singleton_message()}, file)
                                : leave_to_first(exit_code::bad_input);
    }
    if (thread_level < MPI_THREAD_FUNNELED) {
      throw CommunicationError("this MPI does not allow threads (MPI_THREAD_FUNNELED)");
    }
    const int code = run_guarded(parsed, comm, file);
    comm.barrier("the end of the job");  // No rank exits before rank 0 has had its say.
    return code;
  } catch (...) {
    abort_job(file);
  }
}

}  // namespace

int run_program(int argc, char** argv, const std::function<Command()>& parse) {
  std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves, as `head` does, only makes writes fail.
  host::raise_open_file_limit();
  const Launcher launcher = Launcher::from_environment();
  const Parsed parsed = parse_or_explain(argc, argv, parse, launcher);
  ReportFile file(parsed.command.json_path);
  if (!parsed.command.needs_mpi) return run_alone(parsed, launcher, file);

  if (launcher.rank == 0) file.retract();  // MPI's start may be the end of this process.
  try {
    host::require_address_space(64 * MiB, "to start MPI");  // With too little, UCX crashes.
  } catch (const MemoryError&) {
    const Failure failure = current_failure();
    if (launcher.rank == 0) return tell(failure, file);
    print_error(failure.error);  // Rank 0 may have had room, and will not hear of this.
    return leave_to_first(failure.exit_code);
  }
  const double timeout = parsed.command.timeout.value_or(Communicator::default_timeout);
  int thread_level = 0;
  with_alarm(timeout, [&] { MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level); });
  unset_current_gpu();
  const int code = run_in_mpi(parsed, launcher, file, timeout, thread_level);
  with_alarm(timeout, [] { MPI_Finalize(); });
  return code;
}

}  // namespace tercet::cli
