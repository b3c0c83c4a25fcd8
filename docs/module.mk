dist_doc_DATA += docs/testing.md
dist_doc_DATA += docs/input.md
