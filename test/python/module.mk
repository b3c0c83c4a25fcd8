python_tests = \
  test/python/gpu.sh \
  test/python/test_arrays.py \
  test/python/test_ccsd.py \
  test/python/test_defaults.py \
  test/python/test_forces.py \
  test/python/test_fragments.py \
  test/python/test_manual.py \
  test/python/test_methods.py \
  test/python/test_open_shells.py \
  test/python/test_psi4.py \
  test/python/test_pyscf.py \
  test/python/test_ranks.py \
  test/python/test_symmetry.py
TESTS += $(python_tests)
EXTRA_DIST += $(python_tests) \
  test/python/conftest.py \
  test/python/differences.py \
  test/python/fragment_jobs.py \
  test/python/made_up.py \
  test/python/on_gpu.py \
  test/python/on_ranks.py \
  test/python/with_psi4.py
