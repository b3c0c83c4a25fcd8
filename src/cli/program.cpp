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
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

using namespace std::chrono_literals;

void print_error(const char* message) { std::fprintf(stderr, "tercet: error: %s\n", message); }

int exit_code_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return exit_code::bad_input;
  if (dynamic_cast<const MemoryError*>(&error) != nullptr) return exit_code::out_of_memory;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return exit_code::out_of_memory;
  return exit_code::failure;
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

/// Ends all ranks after an error that the others do not know of.
[[noreturn]] void abort_job(const std::exception& error) {
  print_error(error.what());
  std::this_thread::sleep_for(100ms);  // An abort drops the output that the launcher has not read.
  MPI_Abort(MPI_COMM_WORLD, exit_code::failure);
  _exit(exit_code::failure);
}

/// A usage error, or the answer to --help, also becomes a job: it takes MPI to print it only once.
Job parse_or_explain(const std::function<Job()>& parse) {
  try {
    return parse();
  } catch (const Answer& answer) {
    const auto print = [answer](Communicator& comm) {
      if (comm.is_root()) std::fputs(answer.text.c_str(), stdout);
      std::fflush(stdout);
      return exit_code::done;
    };
    return {.work = print, .needs_mpi = false};
  } catch (const InputError& error) {
    return {.work = [error](Communicator&) -> int { throw error; }, .needs_mpi = false};
  }
}

int run_guarded(const Job& job, Communicator& comm) {
  try {
    return job.work(comm);
  } catch (const std::exception& error) {
    if (comm.size() > 1 && !is_shared_by_all_ranks(error)) abort_job(error);
    if (comm.is_root()) print_error(error.what());
    return exit_code_of(error);
  }
}

int refuse_singleton(const Launcher& launcher) {
  if (launcher.rank == 0) {
    print_error(launcher.singleton_message().c_str());
  } else {
    std::this_thread::sleep_for(
        1s);  // The first exit may make the launcher end the one that tells.
  }
  return exit_code::bad_input;
}

int run_in_mpi(const Job& job, const Launcher& launcher, double timeout, int thread_level) {
  try {
    Communicator comm(MPI_COMM_WORLD, timeout);
    if (comm.size() == 1 && launcher.size > 1) return refuse_singleton(launcher);
    if (thread_level < MPI_THREAD_FUNNELED) {
      throw CommunicationError("this MPI does not allow threads (MPI_THREAD_FUNNELED)");
    }
    const int code = run_guarded(job, comm);
    comm.barrier("the end of the job");  // No rank exits before rank 0 has had its say.
    return code;
  } catch (const std::exception& error) {
    abort_job(error);
  }
}

}  // namespace

int run_program(int argc, char** argv, const std::function<Job()>& parse) {
  std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves, as `head` does, only makes writes fail.
  const Job job = parse_or_explain(parse);
  const Launcher launcher = Launcher::from_environment();
  if (!job.needs_mpi && launcher.size <= 1) {
    Communicator alone;
    return run_guarded(job, alone);
  }

  const double timeout = job.timeout.value_or(Communicator::default_timeout);
  int thread_level = 0;
  with_alarm(timeout, [&] { MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level); });
  const int code = run_in_mpi(job, launcher, timeout, thread_level);
  with_alarm(timeout, [] { MPI_Finalize(); });
  return code;
}

}  // namespace tercet::cli
