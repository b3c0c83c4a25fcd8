#include "api/named_report.hpp"

#include <initializer_list>
#include <utility>

namespace tercet {
namespace {

template <class Value>
Value look_up(std::string_view name,
              std::initializer_list<std::pair<std::string_view, Value>> entries) {
  for (const auto& [key, value] : entries) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace

std::optional<double> named_number(const Report& report, std::string_view name) {
  return look_up<std::optional<double>>(name, {{"energy_t", report.energy_t},
                                               {"energy_ct", report.energy_ct},
                                               {"error_estimate", report.error_estimate},
                                               {"complete", report.complete},
                                               {"interrupted", report.interrupted},
                                               {"no", report.no},
                                               {"nv", report.nv},
                                               {"naux", report.naux},
                                               {"is_complex", report.is_complex},
                                               {"ranks", report.ranks},
                                               {"threads", report.threads},
                                               {"tile", report.tile},
                                               {"occupied_tile", report.occupied_tile},
                                               {"pool_bytes", report.pool_bytes},
                                               {"host_bytes", report.host_bytes},
                                               {"tasks", report.tasks},
                                               {"tasks_done", report.tasks_done},
                                               {"tasks_resumed", report.tasks_resumed},
                                               {"tasks_fp64", report.tasks_fp64},
                                               {"setup_seconds", report.setup_seconds},
                                               {"load_seconds", report.load_seconds},
                                               {"warmup_seconds", report.warmup_seconds},
                                               {"seconds", report.seconds},
                                               {"wait_seconds.least", report.wait_seconds.least},
                                               {"wait_seconds.mean", report.wait_seconds.mean},
                                               {"wait_seconds.most", report.wait_seconds.most},
                                               {"gflops", report.gflops},
                                               {"bytes_sent", report.bytes_sent},
                                               {"bytes_sent_in_loop", report.bytes_sent_in_loop}});
}

std::optional<double> named_number(const Progress& progress, std::string_view name) {
  return look_up<std::optional<double>>(name, {{"fraction", progress.fraction},
                                               {"seconds", progress.seconds},
                                               {"seconds_left", progress.seconds_left},
                                               {"gflops", progress.gflops}});
}

const char* named_text(const Report& report, std::string_view name) {
  const char* precision = report.precision == Precision::mixed ? "mixed" : "fp64";
  return look_up<const char*>(name, {{"checkpoint_path", report.checkpoint_path.c_str()},
                                     {"backend", report.backend.c_str()},
                                     {"device", report.device.c_str()},
                                     {"transport", report.transport.c_str()},
                                     {"precision", precision}});
}

}  // namespace tercet
