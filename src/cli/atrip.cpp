#include "cli/atrip.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/values.hpp"
#include "input/file_names.hpp"
#include "method/corrections.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

using Text = const std::string&;

void add_ignored(const Flags& flags, std::vector<std::string>& ignored) {
  const auto ignore_toggle = [&](Text name) {
    flags.toggle(name, "", [&ignored, name] { ignored.push_back(name); });
  };
  for (const char* name :
       {"--dist", "--mod", "--checkpoint-it", "--checkpoint-%", "--ooo-blocks", "--ooo-threads"}) {
    flags.value(name, "", "", [&ignored, name](Text) { ignored.emplace_back(name); });
  }
  for (const char* name :
       {"--barrier", "--keep-vppph", "--nochrono", "--rank-round-robin", "--use_ctf"}) {
    ignore_toggle(name);
  }
  for (const FileName& name : file_names) {
    if (!name.atrip_flag.empty()) ignore_toggle(fmt::format("{}-from-ctf", name.atrip_flag));
  }
}

void add_refused(const Flags& flags) {
  flags.toggle("--ijkabc", "", [] {
    throw InputError("atrip's --ijkabc changes what the files mean, and tercet cannot read those");
  });
  flags.toggle("--single", "", [] {
    throw InputError(
        "atrip's --single takes files of floats, and tercet reads doubles; for speed, give it "
        "those and --precision mixed");
  });
}

}  // namespace

void AtripFlags::add_to(const Flags& flags, Options& options) {
  for (const FileName& name : file_names) {
    if (name.atrip_flag.empty()) continue;
    const bool is_ct = is_intermediate(name.role);
    flags.value(
        std::string(name.atrip_flag), "FILE",
        fmt::format("Holds {}{}", spec_of(name.role).description, is_ct ? "; turns on (cT)" : ""),
        [this, &options, &name, is_ct](Text path) {
          files[name.role] = path;
          if (name.role == Tensor::j_hhhp) is_hphh = false;
          if (is_ct) options.ct = true;
        });
  }
  flags.value("--Jhphh", "FILE", "Holds the intermediate hphh, in place of --Jhhhp",
              [this, &options](Text path) {
                files[Tensor::j_hhhp] = path;
                is_hphh = options.ct = true;
              });
  flags.value("-%,--%", "P", "Print the progress every P percent", [this](Text text) {
    // In atrip, 0 or less turns it off.
    progress_percent = static_cast<double>(parse_integer(text, -100));
  });
  flags.toggle("--blocking", "The same as --overlap off", [&] { options.overlap = false; });
  add_option_flags(flags, Section::atrip, options);
  add_ignored(flags.group(""), ignored);
  add_refused(flags.group(""));
}

BareInput AtripFlags::open(const SizeFlags& sizes, const Options& options) const {
  const auto size = [&](std::optional<Index> given, Tensor energies, const char* flags) {
    if (given) return *given;
    if (!files.contains(energies)) throw InputError(fmt::format("{} are missing", flags));
    std::error_code error;
    const auto bytes = std::filesystem::file_size(files.at(energies), error);
    if (error) throw InputError(files.at(energies).string() + ": " + error.message());
    return static_cast<Index>(bytes / sizeof(double));
  };
  return open_bare_files({.no = size(sizes.no, Tensor::eps_h, "--no and --ei"),
                          .nv = size(sizes.nv, Tensor::eps_p, "--nv and --ea"),
                          .is_complex = sizes.is_complex,
                          .paths = files,
                          .is_hphh = is_hphh},
                         needs_of(options));
}

std::optional<std::string> AtripFlags::notice() const {
  if (ignored.empty()) return {};
  std::string line = fmt::format("ignoring what only tunes atrip: {}", fmt::join(ignored, " "));
  if (line.find("--checkpoint") != std::string::npos) line += " (see --checkpoint-seconds)";
  return line;
}

}  // namespace tercet::cli
