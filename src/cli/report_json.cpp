#include "cli/report_json.hpp"

namespace tercet::cli {
namespace {

Json::Members plan_members(const Report& plan) {
  return {{"no", plan.no},
          {"nv", plan.nv},
          {"naux", plan.naux},
          {"complex", plan.is_complex},
          {"ranks", plan.ranks},
          {"threads", plan.threads},
          {"backend", plan.backend},
          {"precision", plan.precision == Precision::mixed ? "mixed" : "fp64"},
          {"tile", plan.tile},
          {"occupied_tile", plan.occupied_tile},
          {"pool_bytes", plan.pool_bytes},
          {"host_bytes", plan.host_bytes},
          {"tasks", plan.tasks}};
}

}  // namespace

Json to_json(const Report& report) {
  const Spread& wait = report.wait_seconds;
  const std::string& checkpoint = report.checkpoint_path;
  return Json::object({{"energy_t", report.energy_t},
                       {"energy_ct", report.energy_ct},
                       {"error_estimate", report.error_estimate},
                       {"complete", report.complete},
                       {"interrupted", report.interrupted},
                       {"checkpoint_path", checkpoint.empty() ? Json() : Json(checkpoint)}})
      .add(plan_members(report))
      .add({{"tasks_done", report.tasks_done},
            {"tasks_resumed", report.tasks_resumed},
            {"tasks_fp64", report.tasks_fp64},
            {"device", report.device},
            {"transport", report.transport},
            {"setup_seconds", report.setup_seconds},
            {"load_seconds", report.load_seconds},
            {"warmup_seconds", report.warmup_seconds},
            {"seconds", report.seconds},
            {"wait_seconds",
             Json::object({{"least", wait.least}, {"mean", wait.mean}, {"most", wait.most}})},
            {"gflops", report.gflops},
            {"bytes_sent", report.bytes_sent},
            {"bytes_sent_in_loop", report.bytes_sent_in_loop}});
}

Json to_json(const Cluster& cluster) {
  return Json::object({{"ranks", cluster.ranks},
                       {"backend", cluster.has_gpus ? "cuda" : "cpu"},
                       {"threads", cluster.threads},
                       {"memory", cluster.memory},
                       {"host_memory", cluster.host_memory},
                       {"gemm_rate", cluster.gemm_rate},
                       {"bandwidth", cluster.bandwidth},
                       {"latency", cluster.latency}});
}

Json to_json(const Forecast& forecast) {
  return Json::object({{"model", true}})
      .add(plan_members(forecast.plan))
      .add({{"owned_bytes", forecast.owned_bytes},
            {"fewest_ranks", forecast.fewest_ranks},
            {"flop", forecast.flop},
            {"balance", forecast.balance},
            {"bytes_moved", forecast.bytes_moved},
            {"predicted_seconds", forecast.seconds},
            {"efficiency", forecast.efficiency},
            {"simulated", forecast.simulated}});
}

}  // namespace tercet::cli
