dist_doc_DATA += docs/architecture.md docs/method.md docs/testing.md
dist_doc_DATA += docs/input.md
dist_doc_DATA += docs/atrip.md docs/command.md
dist_man_MANS = docs/tercet.1
dist_doc_DATA += docs/checkpoints.md
dist_doc_DATA += docs/library.md docs/python.md
dist_doc_DATA += docs/clusters.md docs/profiling.md
dist_doc_DATA += docs/benchmarks.md
