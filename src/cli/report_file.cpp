#include "cli/report_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "checkpoint/claim.hpp"
#include "input/file_names.hpp"
#include "method/tensors.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* json_flag = "--json";

/// A number that is not finite becomes null, and a byte that is not UTF-8 becomes U+FFFD.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string unfinished() {
  return dump({{"complete", false},
               {"exit_code", nullptr},
               {"error", "the run has not ended: it is under way, or was killed"},
               {"version", TERCET_VERSION}});
}

bool write_file(const fs::path& path, const std::string& text) {
  std::ofstream file(path);
  file << text;
  file.close();
  return file.good();
}

bool is_fifo(const std::string& path) {
  std::error_code ignored;
  return fs::is_fifo(path, ignored);
}

/// A descriptor, or -1 if no reader comes within two seconds. A failure can be quicker than the
/// reader's start, but must not wait for one that never comes.
int await_reader(const std::string& fifo) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int descriptor = ::open(fifo.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 || errno != ENXIO) return descriptor;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return -1;
}

/// By any spelling or link, and whether or not the file exists yet.
bool is_same_file(const fs::path& x, const fs::path& y) {
  std::error_code error;
  if (fs::equivalent(x, y, error)) return true;
  const fs::path plain = fs::weakly_canonical(fs::absolute(x, error), error);
  return !error && plain == fs::weakly_canonical(fs::absolute(y, error), error);
}

/// A checkpoint, or one of a folder's files.
bool is_tercets_input(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error) || fs::is_empty(file, error)) return false;
  std::string start(8, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  const std::string ending = lower_case(file.extension().string());
  return start == "TERCETCK" || start == "TERCETCC" || ending == ".elements" ||
         ((ending == ".yaml" || ending == ".yml") && !start.starts_with('{'));
}

}  // namespace

void add_json_flag(const Flags& flags, std::string& path) {
  flags.value(json_flag, "FILE", "Write the report as JSON; - is standard output",
              [&path](const std::string& text) {
                if (text.empty()) throw InputError("expected a file's name, or -");
                path = text;
              });
}

std::string json_path_in(int argc, const char* const* argv) {
  return Flags::find(json_flag, argc, argv);
}

void check_json_path(int argc, const char* const* argv) {
  const std::string json = json_path_in(argc, argv);
  if (json.empty() || json == "-") return;
  const auto refuse = [&](const std::string& other) {
    throw InputError("--json " + json + " would replace " + other + "; give it a file of its own");
  };
  std::vector<std::string> flags{"--checkpoint-path", "--Jhphh"};
  for (const FileName& name : file_names) {
    if (!name.atrip_flag.empty()) flags.emplace_back(name.atrip_flag);
  }
  for (const std::string& flag : flags) {
    const std::string path = Flags::find(flag, argc, argv);
    if (path.empty()) continue;
    for (const std::string& file : checkpoint::files_of(path)) {
      if (is_same_file(json, file)) refuse("the file of " + flag);
    }
  }
  if (is_tercets_input(json)) refuse("a checkpoint, or a file of an input");
}

void ReportFile::retract() const {
  if (is_regular()) write_file(path_, unfinished());
}

void ReportFile::open() const {
  // Closing a FIFO would tell its reader that nothing comes.
  if (path_.empty() || is_stdout() || is_fifo(path_)) return;
  put("");
  retract();
}

void ReportFile::write(const Json& report) {
  report_ = dump(report);
  if (std::ferror(stdout) == 0) {
    has_sent_report_ = true;
    put(report_);
  }
  if (std::ferror(stdout) != 0) {
    throw InputError("standard output cannot be written; the report was:\n" + report_);
  }
}

void ReportFile::fail(const Failure& failure) const noexcept try {
  if (has_sent_report_ && !is_regular()) return;
  const std::string text = text_of(failure);
  if (is_stdout() || !is_fifo(path_)) return put(text);
  if (const int descriptor = await_reader(path_); descriptor >= 0) {
    [[maybe_unused]] const auto written = ::write(descriptor, text.data(), text.size());
    close(descriptor);
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): standard error has the failure.
}

void ReportFile::fail_alone(const Failure& failure, int rank) const noexcept try {
  if (!is_regular()) return;
  const fs::path file = fs::canonical(path_);
  const fs::path draft = file.string() + ".rank" + std::to_string(rank);
  if (write_file(draft, text_of(failure))) {
    fs::rename(draft, file);
  } else {
    fs::remove(draft);
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): likewise.
}

bool ReportFile::is_regular() const {
  std::error_code ignored;
  return !is_stdout() && fs::is_regular_file(path_, ignored);
}

std::string ReportFile::text_of(const Failure& failure) const {
  Json json = Json::parse(report_);
  json.update({{"complete", false}, {"exit_code", failure.exit_code}, {"error", failure.error}});
  if (failure.fewest_ranks) json["fewest_ranks"] = *failure.fewest_ranks;
  json["version"] = TERCET_VERSION;
  return dump(json);
}

void ReportFile::put(const std::string& text) const {
  if (is_stdout()) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  } else if (!path_.empty() && !write_file(path_, text)) {
    throw InputError("--json " + path_ + " cannot be written: " + std::strerror(errno));
  }
}

}  // namespace tercet::cli
