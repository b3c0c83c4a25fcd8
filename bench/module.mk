EXTRA_DIST += bench/make_molecules.py
