EXTRA_DIST += examples/water
EXTRA_DIST += examples/c/water.c examples/cpp/water.cpp examples/fortran/water.f90
EXTRA_DIST += examples/python/optimise.py examples/python/label.py
EXTRA_DIST += examples/slurm/tercet.sbatch
EXTRA_DIST += examples/cmake/CMakeLists.txt
