#include "cli/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <utility>

#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* erase_line = "\r\033[K";

[[noreturn]] void fail_to_write(const std::string& path) {
  throw InputError("--json " + path + " cannot be written: " + std::strerror(errno));
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_fifo(status)) return;  // Closing it would tell its reader that nothing comes.
  if (!std::ofstream(path, std::ios::app)) fail_to_write(path);
  if (status.type() == fs::file_type::not_found) fs::remove(fs::canonical(path, ignored), ignored);
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  file << text;
  file.close();
  if (!file) fail_to_write(path);
}

}  // namespace

void add_json_flag(const Flags& flags, std::string& path) {
  flags.value("--json", "FILE", "Write the report as JSON; - is standard output",
              [&path](const std::string& text) {
                if (text.empty()) throw InputError("expected a file's name, or -");
                path = text;
              });
}

bool is_terminal(std::FILE* stream) {
  // Open MPI gives its ranks a pseudo-terminal even where its own output is a log.
  const char* terminal = std::getenv("TERM");
  return isatty(fileno(stream)) == 1 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

Output::Output(const Communicator& comm, std::string json_path)
    : comm_(comm),
      json_path_(std::move(json_path)),
      text_(json_path_ == "-" ? stderr : stdout),
      is_terminal_(cli::is_terminal(text_)) {
  comm_.together("checking --json", [&] {
    if (comm_.is_root() && !json_path_.empty() && json_path_ != "-") check_writable(json_path_);
  });
}

Output::~Output() { write(text_, ""); }

void Output::line(const std::string& text) { write(text_, text + '\n'); }

void Output::warn(const std::string& text) { write(stderr, "tercet: warning: " + text + '\n'); }

void Output::note(const std::string& text) { write(stderr, "tercet: note: " + text + '\n'); }

void Output::status(const std::string& text) {
  write(text_, text);
  shows_status_ = true;
}

void Output::finish(const Json& json) {
  comm_.together("writing the report", [&] {
    if (!comm_.is_root()) return;
    if (json_path_ == "-") {
      write(stdout, json.text());
    } else if (!json_path_.empty()) {
      write_file(json_path_, json.text());
    }
    if (std::ferror(stdout) != 0) {
      throw InputError("standard output cannot be written; the report was:\n" + json.text());
    }
  });
}

void Output::write(std::FILE* stream, const std::string& text) {
  if (!comm_.is_root()) return;
  if (std::exchange(shows_status_, false)) {
    std::fputs(erase_line, text_);
    if (stream != text_) std::fflush(text_);
  }
  // A full disk under the log must not end the run, so a failure waits for `finish`.
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace tercet::cli
