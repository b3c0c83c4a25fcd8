#pragma once

#include "cli/flags.hpp"
#include "cli/program.hpp"

// Each adds a subcommand that, if it is chosen, sets `job`.
namespace tercet::bench {

void add_engine_command(const cli::Flags& program, cli::Job& job);
void add_mixed_command(const cli::Flags& program, cli::Job& job);
void add_transfer_command(const cli::Flags& program, cli::Job& job);
void add_scale_command(const cli::Flags& program, cli::Job& job);

}  // namespace tercet::bench
