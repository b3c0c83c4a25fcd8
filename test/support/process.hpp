#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/json.hpp"

namespace tercet::test {

using Arguments = std::vector<std::string>;

struct Launch {
  int ranks = 1;                   ///< One rank runs without the launcher.
  std::filesystem::path folder{};  ///< The working directory. Empty: a temporary one.
  Arguments environment{};         ///< NAME=VALUE, on top of this process's.
  double timeout = 120;            ///< Seconds from the start, after which all ranks are killed.
};

struct Outcome {
  int exit_code = 0;  ///< 128 + N after signal N.
  bool timed_out = false;
  std::string out;
  std::string err;
  std::int64_t peak_bytes = 0;  ///< The resident memory of the largest process.

  /// Standard output, as `--json -` leaves it.
  [[nodiscard]] Json json() const { return Json(out); }
};

/// For a check's message: `BOOST_TEST(outcome.exit_code == 0, outcome)`.
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A program running in the background. If it outlives this object, all its ranks are killed.
class Process {
 public:
  explicit Process(const Arguments& command, const Launch& launch = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// What it has printed so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  /// Polls `condition`. False if the program ends or times out first.
  bool wait_until(const std::function<bool()>& condition);
  /// Sends a signal to one rank, once that has started. Does nothing if the program has ended.
  void signal_rank(int rank, int signal);
  void signal_all_ranks(int signal);
  /// Nothing until that rank has started.
  [[nodiscard]] std::optional<pid_t> pid_of(int rank) const;
  Outcome wait();

 private:
  bool has_ended();
  void kill_all();

  TemporaryFolder files_;
  int ranks_;
  std::function<bool()> is_overdue_;
  pid_t pid_ = 0;
  std::optional<Outcome> outcome_;
};

Outcome run_program(const Arguments& command, const Launch& launch = {});

/// The built `tercet`, followed by `arguments`.
Arguments tercet_command(const Arguments& arguments);
Outcome run_tercet(const Arguments& arguments, const Launch& launch = {});

Arguments operator+(Arguments first, const Arguments& second);

/// How often `part` occurs in `text`.
int occurrences(const std::string& text, const std::string& part);

}  // namespace tercet::test
