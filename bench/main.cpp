#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace tercet;
  return cli::run_program(argc, argv, [&] {
    const cli::Flags flags("tercet-bench",
                           "Benchmarks of tercet. Start it alone, or with mpirun or srun.",
                           "Each subcommand has its own --help.");
    cli::Job job;
    bench::add_engine_command(flags, job);
    bench::add_mixed_command(flags, job);
    bench::add_transfer_command(flags, job);
    bench::add_scale_command(flags, job);
    flags.parse(argc, argv);
    return job;
  });
}
