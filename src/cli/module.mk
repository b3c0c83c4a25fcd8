# What tercet and tercet-bench share. Link it before libcore.a.
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
  src/cli/engine_flags.cpp \
  src/cli/engine_flags.hpp \
  src/cli/flags.cpp \
  src/cli/flags.hpp \
  src/cli/launcher.cpp \
  src/cli/launcher.hpp \
  src/cli/output.cpp \
  src/cli/output.hpp \
  src/cli/phrases.cpp \
  src/cli/phrases.hpp \
  src/cli/program.cpp \
  src/cli/program.hpp \
  src/cli/progress.cpp \
  src/cli/progress.hpp \
  src/cli/report_file.cpp \
  src/cli/report_file.hpp \
  src/cli/report_json.cpp \
  src/cli/report_json.hpp \
  src/cli/summary.cpp \
  src/cli/summary.hpp \
  src/cli/version.cpp \
  src/cli/version.hpp

bin_PROGRAMS += tercet
tercet_SOURCES = \
  src/cli/atrip.cpp \
  src/cli/atrip.hpp \
  src/cli/main.cpp \
  src/cli/request.cpp \
  src/cli/request.hpp \
  src/cli/signals.cpp \
  src/cli/signals.hpp
tercet_LDADD = libcli.a libcore.a $(CORE_LIBS)
