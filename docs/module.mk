dist_doc_DATA += docs/architecture.md docs/install.md docs/method.md docs/testing.md
dist_doc_DATA += docs/checks.md docs/input.md
dist_doc_DATA += docs/atrip.md docs/command.md
dist_doc_DATA += docs/ccsd.md docs/forces.md docs/fragments.md docs/checkpoints.md
dist_doc_DATA += docs/library.md docs/own-program.md docs/python.md
dist_doc_DATA += docs/clusters.md docs/profiling.md
dist_doc_DATA += docs/benchmarks.md docs/performance.md CHANGELOG.md README.md
figuresdir = $(docdir)/figures
dist_figures_DATA = docs/figures/transfer.svg

# Where the command cannot run, as on a login node without its libraries, the page lacks the flags.
man_MANS = tercet.1
tercet.1: tercet$(EXEEXT) $(srcdir)/docs/man-page.awk
	$(AM_V_GEN)./tercet --help | $(AWK) -v version=$(VERSION) -f $(srcdir)/docs/man-page.awk >$@
EXTRA_DIST += docs/man-page.awk
CLEANFILES += tercet.1
