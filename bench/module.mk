# The measurements, apart from the command line so that tests can give them a faulty transport.
noinst_LIBRARIES += libbench.a
libbench_a_SOURCES = \
  bench/exchanges.cpp \
  bench/exchanges.hpp \
  bench/payload.cpp \
  bench/payload.hpp \
  bench/yardstick.cpp \
  bench/yardstick.hpp

bin_PROGRAMS += tercet-bench
tercet_bench_SOURCES = \
  bench/ccsd_command.cpp \
  bench/commands.hpp \
  bench/engine_command.cpp \
  bench/job_flags.cpp \
  bench/job_flags.hpp \
  bench/main.cpp \
  bench/mixed_command.cpp \
  bench/scale_command.cpp \
  bench/transfer_command.cpp
tercet_bench_LDADD = libbench.a libcli.a libcore.a $(CORE_LIBS)

EXTRA_DIST += bench/make_molecules.py bench/make_references.py bench/race_psi4.py \
  bench/fragments.py bench/gpu_arrays.py bench/whole_call.py bench/whole_job.py
EXTRA_DIST += bench/check_model.py bench/compare_cpu.py bench/harness.py tools/plot
