TESTS += test/slurm/slurm.sh
EXTRA_DIST += test/slurm/cluster.sh test/slurm/slurm.sh
