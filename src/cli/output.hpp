#pragma once

#include <cstdio>
#include <string>

#include "cli/flags.hpp"
#include "cli/json.hpp"
#include "comm/communicator.hpp"

namespace tercet::cli {

/// Adds --json, which fills `path`.
void add_json_flag(const Flags& flags, std::string& path);

/// What a program prints, and its JSON. Any rank may call; only rank 0 is heard.
class Output {
 public:
  /// `json_path` is empty for no JSON, and "-" for standard output, which moves the text to
  /// standard error. Collective: throws InputError if the file cannot be written, and leaves it as
  /// it is.
  Output(const Communicator& comm, std::string json_path);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void line(const std::string& text);
  /// To standard error, after "tercet: warning: " and "tercet: note: ".
  void warn(const std::string& text);
  void note(const std::string& text);

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  /// For a terminal: a line that whatever comes next overwrites.
  void status(const std::string& text);

  /// Writes the JSON, if any is wanted. Collective: throws InputError if that or any text was lost.
  void finish(const Json& json);

 private:
  void write(std::FILE* stream, const std::string& text);

  const Communicator& comm_;
  std::string json_path_;
  std::FILE* text_;
  bool is_terminal_;
  bool shows_status_ = false;
};

/// Whether a person watches `stream`.
bool is_terminal(std::FILE* stream);

}  // namespace tercet::cli
