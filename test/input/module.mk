EXTRA_DIST += tools/fuzz test/fuzz
