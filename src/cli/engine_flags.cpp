#include "cli/engine_flags.hpp"

#include <utility>
#include <vector>

#include "base/values.hpp"
#include "input/synthetic.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

using Text = const std::string&;

constexpr Index max_threads = 4096;
constexpr Index max_ranks = Index{1} << 20;

/// What a forecast for CPUs assumes of a rank: half a common socket, at a modest AVX2 rate.
constexpr int assumed_threads = 16;
constexpr double assumed_flops_per_thread = 30e9;

template <class Value>
void add_choice(const Flags& flags, Text name, Text help, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  flags.value(name, words, help, [&target, choices, words](Text text) {
    for (const auto& [word, value] : choices) {
      if (word != text) continue;
      target = value;
      return;
    }
    throw InputError("expected " + words);
  });
}

void add_switch(const Flags& flags, Text name, Text help, bool& target) {
  add_choice(flags, name, help, target, {{"on", true}, {"off", false}});
}

void add_method_flags(const Flags& flags, Options& options) {
  flags.toggle("--cT", "Compute (cT) as well as (T)", [&] { options.ct = true; });
  add_choice(flags, "--integrals", "Use stored integrals, or make them from the vertex",
             options.integrals,
             {{"auto", Integrals::automatic},
              {"stored", Integrals::stored},
              {"vertex", Integrals::vertex}});
  add_choice(flags, "--precision", "mixed is faster, and estimates its error [fp64]",
             options.precision, {{"fp64", Precision::fp64}, {"mixed", Precision::mixed}});
  flags.value("--tolerance", "HARTREE", "The largest error estimate that mixed may leave [1e-6]",
              [&](Text text) { options.tolerance = parse_positive(text); });
  flags.value("--sample-seed", "S", "Picks the tasks that mixed repeats in FP64 [0]",
              [&](Text text) { options.sample_seed = parse_seed(text); });
}

void add_resource_flags(const Flags& flags, Options& options) {
  flags.value("--threads", "N", "Per rank [OMP_NUM_THREADS, or a fair share of the cores]",
              [&](Text text) { options.threads = narrow(parse_integer(text, 1, max_threads)); });
  flags.value("--memory", "SIZE", "The pool of one rank: 700M, 80G [most of what is free]",
              [&](Text text) { options.memory = parse_size(text); });
  flags.value("--host-memory", "SIZE", "Pinned memory per rank for slices that a GPU cannot hold",
              [&](Text text) { options.host_memory = parse_size(text); });
}

void add_tuning_flags(const Flags& flags, Options& options) {
  flags.value("--tile", "T", "Virtual orbitals per tile [chosen by the plan]",
              [&](Text text) { options.tile = parse_integer(text, 1); });
  flags.value("--occupied-tile", "S", "Occupied orbitals per tile [chosen by the plan]",
              [&](Text text) { options.occupied_tile = parse_integer(text, 1); });
  add_switch(flags, "--cache", "Keep other ranks' slices while there is room [on]", options.cache);
  add_switch(flags, "--overlap", "Fetch the next slices while computing [on]", options.overlap);
  add_choice(flags, "--cpu-gemm", "auto takes tercet's own kernel where the CPU allows",
             options.cpu_gemm, {{"auto", CpuGemm::automatic}, {"blas", CpuGemm::blas}});
  flags.value("--max-tasks", "N", "Stop after N tasks on each rank, and report only the rate",
              [&](Text text) { options.max_tasks = parse_integer(text, 0); });
}

}  // namespace

void add_device_flags(const Flags& flags, Options& options) {
  add_choice(flags, "--backend", "auto takes a usable GPU", options.backend,
             {{"auto", BackendChoice::automatic},
              {"cpu", BackendChoice::cpu},
              {"cuda", BackendChoice::cuda}});
  add_choice(flags, "--transport", "auto takes NCCL where each rank has its own GPU",
             options.transport,
             {{"auto", TransportChoice::automatic},
              {"mpi", TransportChoice::mpi},
              {"cuda-mpi", TransportChoice::cuda_mpi},
              {"nccl", TransportChoice::nccl}});
  flags.value("--timeout", "SECONDS", "The longest wait for another rank; 0 is for ever",
              [&](Text text) { options.timeout = parse_seconds(text); });
}

void add_engine_flags(const Flags& flags, Options& options) {
  add_method_flags(flags.group("Method"), options);
  add_device_flags(flags.group("Machine"), options);
  add_resource_flags(flags.group("Machine"), options);
  add_tuning_flags(flags.group("Tuning"), options);
}

void add_checkpoint_flags(const Flags& flags, Options& options) {
  options.checkpoint = true;
  flags.value("--checkpoint-path", "FILE", "Where to save [tercet-HASH.checkpoint]",
              [&](Text text) {
                if (text.empty()) throw InputError("expected a file's name");
                options.checkpoint_path = text;
              });
  flags.value("--checkpoint-seconds", "SECONDS", "The time between saves [600]",
              [&](Text text) { options.checkpoint_seconds = parse_seconds(text); });
  flags.toggle("--nocheckpoint", "Neither save nor resume", [&] { options.checkpoint = false; });
  flags.value("--time-limit", "TIME", "Save and stop after M, MM:SS, HH:MM:SS or D-HH:MM:SS",
              [&](Text text) { options.time_limit = parse_time_limit(text); });
}

void SizeFlags::add_to(const Flags& flags) {
  flags.value("--no", "N", "Occupied orbitals",
              [this](Text text) { no = parse_integer(text, 0, max_occupied); });
  flags.value("--nv", "N", "Virtual orbitals",
              [this](Text text) { nv = parse_integer(text, 0, max_virtual); });
  flags.toggle("--complex", "Complex tensors", [this] { is_complex = true; });
  flags.value("--naux", "N", "Give the input a Coulomb vertex of this length",
              [this](Text text) { naux = parse_integer(text, 1, max_auxiliary); });
  flags.value("--seed", "S", "Picks the input [0]", [this](Text text) { seed = parse_seed(text); });
}

std::unique_ptr<Source> SizeFlags::open_synthetic(const Options& options) const {
  if (!no || !nv) throw InputError("synthetic input needs both --no and --nv");
  if (options.integrals == Integrals::vertex && !naux) {
    throw InputError("--integrals vertex needs a vertex, which --naux N gives to synthetic input");
  }
  return tercet::open_synthetic({.no = *no,
                                 .nv = *nv,
                                 .naux = naux.value_or(0),
                                 .is_complex = is_complex,
                                 .seed = seed.value_or(0),
                                 .expand_vertex = naux && options.integrals == Integrals::stored});
}

void ClusterFlags::add_to(const Flags& flags) {
  flags.value("--ranks", "N", "Ranks to plan for [1]",
              [this](Text text) { ranks = narrow(parse_integer(text, 1, max_ranks)); });
  add_rates_to(flags);
}

void ClusterFlags::add_rates_to(const Flags& flags) {
  flags.value("--gemm-rate", "RATE", "FLOP/s of one rank [45T; on CPUs 30G a thread]",
              [this](Text text) { gemm_rate = parse_rate(text, "FLOP"); });
  flags.value("--bandwidth", "RATE", "Bytes/s into and out of one rank [25G]",
              [this](Text text) { bandwidth = parse_rate(text, "B"); });
  flags.value("--latency", "SECONDS", "Per message [5us]",
              [this](Text text) { latency = parse_seconds(text); });
}

Cluster ClusterFlags::cluster(const Options& options) const {
  Cluster model;
  model.ranks = ranks.value_or(model.ranks);
  model.has_gpus = options.backend != BackendChoice::cpu;
  model.memory = options.memory.value_or(model.memory);
  if (model.has_gpus) {
    model.host_memory = options.host_memory.value_or(model.host_memory);
  } else {
    model.threads = options.threads.value_or(assumed_threads);
    model.gemm_rate = model.threads * assumed_flops_per_thread;
  }
  model.gemm_rate = gemm_rate.value_or(model.gemm_rate);
  model.bandwidth = bandwidth.value_or(model.bandwidth);
  model.latency = latency.value_or(model.latency);
  return model;
}

}  // namespace tercet::cli
