#include "cli/request.hpp"

#include <utility>

#include "cli/report_file.hpp"
#include "schema/options.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

constexpr const char* description =
    R"(The coupled-cluster (T) energy, on CPUs and GPUs. Start it alone, or with mpirun or srun.

  tercet FOLDER [--cT]         a folder of cc4s tensors
  tercet FOLDER --solve-ccsd   CCSD first, from the orbital energies and the vertex
  tercet --no N --nv N         synthetic input
)";

constexpr const char* footer =
    R"(Exit codes: 0 done, 2 bad input or usage, 3 not enough memory, 4 device or communication
failure or an internal fault, 5 not converged, 75 stopped by a signal or the time limit
(the same command resumes).)";

void refuse_if(bool condition, const char* message) {
  if (condition) throw InputError(message);
}

/// A flag that would be ignored is an error, since its user expects something else.
void check_consistency(const Request& request) {
  const SizeFlags& sizes = request.sizes;
  const bool has_sizes = sizes.no || sizes.nv;
  refuse_if(
      request.is_synthetic() && !has_sizes,
      "no input: give a folder of tensors, or --no N --nv N for a synthetic one (see --help)");
  refuse_if(request.folder && request.has_bare_files(),
            "give either a folder or atrip's file flags, not both");
  if (request.folder) sizes.refuse_for_folder();
  if (request.has_bare_files()) sizes.refuse_for_files();
  validate(request.options);
  refuse_if(request.cluster.any() && !request.dry_run,
            "--ranks, --gemm-rate, --bandwidth and --latency need --dry-run; a real run takes its "
            "ranks from mpirun or srun");
}

}  // namespace

Request Request::parse(int argc, const char* const* argv) {
  Request request;
  const Flags flags("tercet", description, footer);
  flags.value("FOLDER", "", "Amplitudes and integrals, as cc4s writes them",
              [&](const std::string& path) {
                refuse_if(path.empty(), "expected a folder's name");
                request.folder = path;
              });
  add_json_flag(flags, request.json_path);
  request.sizes.add_to(flags.group("Synthetic input"));
  add_engine_flags(flags, request.options);
  request.options.checkpoint = true;
  add_option_flags(flags.group("Checkpoints"), Section::checkpoints, request.options);
  flags.group("Planning")
      .toggle("--dry-run", "Print the plan and a model's time; compute nothing",
              [&] { request.dry_run = true; });
  request.cluster.add_to(flags.group("Planning"));
  request.atrip.add_to(flags.group("As in atrip, with --no, --nv and --complex"), request.options);

  flags.parse(argc, argv);
  check_consistency(request);
  return request;
}

OpenedInput Request::open() const {
  OpenedInput input;
  if (folder) {
    input.source = open_folder_for(*folder, options);
    input.description = folder->string();
    input.unit = "Hartree";
  } else if (has_bare_files()) {
    BareInput bare = atrip.open(sizes, options);
    input.source = std::move(bare.source);
    input.description = "element files, as atrip takes them";
    input.unit = "the unit of the files";
    input.notices = std::move(bare.notices);
  } else {
    input.source = sizes.open_synthetic(options);
    input.description = sizes.description();
    input.unit = "Hartree, of synthetic input: it describes no real system";
  }
  if (const auto notice = atrip.notice()) input.notices.push_back(*notice);
  return input;
}

}  // namespace tercet::cli
