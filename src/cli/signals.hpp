#pragma once

namespace tercet::cli {

/// From now on SIGUSR1, SIGTERM and SIGINT only make `stop_was_requested` true. At a terminal, a
/// second Ctrl-C ends the process at once.
void catch_stop_signals();
bool stop_was_requested();

}  // namespace tercet::cli
