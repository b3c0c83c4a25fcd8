#include "cli/signals.hpp"

#include <atomic>
#include <csignal>

#include "cli/output.hpp"

namespace tercet::cli {
namespace {

std::atomic<bool> requested = false;
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler may not take a lock");

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int) { requested = true; };
    action.sa_flags = SA_RESTART;
    if (signal == SIGINT && is_terminal(stderr)) action.sa_flags |= static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // Past `ulimit -f` a save then just fails, as on a full disk.
}

bool stop_was_requested() { return requested; }

}  // namespace tercet::cli
