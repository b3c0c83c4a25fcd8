EXTRA_DIST += examples/water
