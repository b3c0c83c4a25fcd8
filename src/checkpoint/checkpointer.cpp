#include "checkpoint/checkpointer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "checkpoint/saver.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

using checkpoint::about;
using checkpoint::File;
using checkpoint::is_enabled;
using checkpoint::remedy;
using checkpoint::resuming;
using checkpoint::Subject;

Subject subject_of(const JobIdentity& job, const Options& options) {
  return {job, Corrections::of(options), options.precision == Precision::mixed};
}

std::size_t task_count(const Ledger& ledger) { return ledger.exact.size() + ledger.low.size(); }

std::string describe(const Subject& subject) {
  const JobIdentity& job = subject.job;
  const std::string sizes =
      job.reference == Reference::unrestricted
          ? fmt::format("unrestricted input with No = {} + {} and Nv = {} + {}", job.no,
                        job.no_beta, job.nv, job.nv_beta)
          : fmt::format("{}input with No = {} and Nv = {}",
                        job.reference == Reference::spin_orbital ? "spin-orbital " : "", job.no,
                        job.nv);
  std::string names;
  for (const CorrectionSpec* spec : subject.corrections.specs()) {
    names += (names.empty() ? "" : " with ") + std::string(spec->name);
  }
  return fmt::format("{} in {} precision of a {} {}", names, subject.mixed ? "mixed" : "fp64",
                     job.is_complex ? "complex" : "real", sizes);
}

/// Throws InputError with a phrase that says how the saved job differs from this one.
void check_match(const checkpoint::Contents& saved, const Subject& subject,
                 const Options& options) {
  if (describe(saved.subject) != describe(subject)) {
    throw InputError(fmt::format("is of another job: {}, expected {}", describe(saved.subject),
                                 describe(subject)));
  }
  if (saved.subject.job.orbital_fingerprint != subject.job.orbital_fingerprint) {
    const CorrectionSpec& method = spec_of(subject.corrections.first);
    const Tensor own = method.projects ? Tensor::projector : method.singles;
    throw InputError(fmt::format("is of another input: its orbital energies or t1{} differ",
                                 own == Tensor::t1 ? "" : " or " + tensor_name(own)));
  }
  if (options.integrals == (saved.ledger.from_vertex ? Integrals::stored : Integrals::vertex)) {
    throw InputError(fmt::format("resumes only with --integrals {} or auto, as it was begun",
                                 saved.ledger.from_vertex ? "vertex" : "stored"));
  }
}

std::optional<Ledger> read_matching(const File& file, const Subject& subject,
                                    const Options& options) {
  try {
    std::optional<checkpoint::Contents> saved = file.read();
    if (!saved) return {};
    check_match(*saved, subject, options);
    return std::move(saved->ledger);
  } catch (const InputError& error) {
    throw InputError(about(file.name(), error.what()).append(remedy));
  }
}

/// A share rather than a count, since tiles may differ. It is under 0 if this job has asked for
/// another tile.
std::optional<double> share_done(const File& file, const Subject& subject, const Options& options) {
  if (std::error_code error; !std::filesystem::is_regular_file(file.name(), error)) return {};
  try {
    const std::optional<Ledger> ledger = read_matching(file, subject, options);
    if (!ledger) return {};
    const auto all = static_cast<double>(std::max<Index>(tercet::task_count(ledger->tiles), 1));
    const double share = static_cast<double>(task_count(*ledger)) / all;
    return options.tile.value_or(ledger->tile) == ledger->tile ? share : share - 2;
  } catch (const InputError&) {
    return {};
  }
}

/// Inputs that share ε and t1 share their default names, so a job may have met another's file.
std::string mention_siblings(const File& file, const Subject& subject) {
  std::string siblings;
  for (const std::string& name : checkpoint::names_for("", subject)) {
    if (name != file.name() && File(name).exists()) siblings += " " + name;
  }
  return siblings.empty() ? "" : ". This job's may be one of:" + siblings;
}

/// Gives every rank the ledger that rank 0 has, if it has one.
void share(std::optional<Ledger>& ledger, const Communicator& comm) {
  bool is_there = ledger.has_value();
  comm.broadcast(std::as_writable_bytes(std::span(&is_there, 1)), 0, resuming);
  if (!is_there) return;
  auto& [tile, from_vertex, fingerprint, exact, low, tiles, labels, half_grid, makes] =
      ledger ? *ledger : ledger.emplace();
  const auto broadcast = [&](auto&... plain) {
    (comm.broadcast(std::as_writable_bytes(std::span(&plain, 1)), 0, resuming), ...);
  };
  broadcast(tile, from_vertex, fingerprint, tiles, labels, half_grid, makes);
  comm.broadcast(exact, resuming);
  comm.broadcast(low, resuming);
}

}  // namespace

std::optional<Ledger> peek_at_checkpoint(const Options& options,
                                         const std::function<JobIdentity()>& identify) {
  if (!is_enabled(options) || !checkpoint::may_exist(options.checkpoint_path)) return {};
  const Subject subject = subject_of(identify(), options);
  const auto best = checkpoint::worth_most(options.checkpoint_path, subject, [&](const File& file) {
    const std::optional<double> share = share_done(file, subject, options);
    return share >= 0 ? share : std::nullopt;
  });
  return best ? read_matching(*best, subject, options) : std::nullopt;
}

struct Checkpointer::State : checkpoint::Saver {
  Subject subject;

  std::optional<Ledger> saved;
  std::optional<std::uint64_t> saved_fingerprint;
  std::optional<bool> saved_half_grid;
  bool saved_makes_intermediates = false;
  std::string saved_name;  ///< These two are for a refusal, which every rank words alike.
  std::string siblings;
  bool is_copy = false;  ///< What was read is another's, and locked.

  std::string holder;  ///< On rank 0, the file that was last read or written.
  std::size_t tasks_in_file = 0;

  void open(const Options& options, bool may_copy) {
    const auto worth = [&](const File& other) { return share_done(other, subject, options); };
    checkpoint::Claim claim =
        checkpoint::claim(options.checkpoint_path, subject, may_copy, worth, warn);
    file = std::move(claim.own);
    if (!file) return;
    saved = read_matching(*file, subject, options);
    saved_name = file->name();
    if (claim.locked) take_copy(*claim.locked, options);
    if (!saved) return;
    holder = saved_name;
    tasks_in_file = task_count(*saved);
    if (options.checkpoint_path.empty()) siblings = mention_siblings(*file, subject);
  }

  void take_copy(const File& locked, const Options& options) {
    std::optional<Ledger> copy = read_matching(locked, subject, options);
    // The first save would replace what this job's own file holds of another input.
    if (!copy || (saved && saved->fingerprint != copy->fingerprint)) return;
    saved = std::move(copy);
    saved_name = locked.name();
    is_copy = true;
    warn(about(saved_name, "is left as it is; this job resumes from a copy of it"));
  }
};

Checkpointer::Checkpointer(const Options& options, const JobIdentity& job, const Communicator& comm,
                           const Observer& observer, bool may_copy)
    : state_(std::make_unique<State>()) {
  if (!is_enabled(options)) return;
  State& state = *state_;
  state.subject = subject_of(job, options);
  state.warn = observer.on_warning ? observer.on_warning : [](const std::string&) {};
  state.interval = options.checkpoint_seconds;

  comm.together(resuming, [&] {
    if (comm.is_root()) state.open(options, may_copy);
  });
  share(state.saved, comm);
  if (!state.saved) return;
  state.saved_fingerprint = state.saved->fingerprint;
  state.saved_half_grid = state.saved->half_grid;
  state.saved_makes_intermediates = state.saved->makes_intermediates;
  comm.broadcast(state.saved_name, 0, resuming);
  comm.broadcast(state.siblings, 0, resuming);
  comm.broadcast(std::as_writable_bytes(std::span(&state.is_copy, 1)), 0, resuming);
}

Checkpointer::~Checkpointer() = default;

std::optional<Ledger> Checkpointer::take_saved() { return std::exchange(state_->saved, {}); }

void Checkpointer::verify(const Ledger& now) const {
  const State& state = *state_;
  if (state.saved_half_grid && now.half_grid && state.saved_half_grid != now.half_grid) {
    refuse(fmt::format("is of another input: its vertex had halfGrid = {:d}, and this one has {:d}",
                       *state.saved_half_grid, *now.half_grid));
  }
  // The fingerprint of intermediates that were given cannot be had again by making them.
  if (now.makes_intermediates && !state.saved_makes_intermediates) return;
  if (state.saved_fingerprint.value_or(now.fingerprint) != now.fingerprint) {
    refuse(
        "is of another input: the orbital energies and t1 agree, but t2 or the integrals differ");
  }
}

void Checkpointer::refuse(std::string_view phrase) const {
  const std::string message = about(state_->saved_name, phrase);
  if (state_->is_copy) throw UnusableCopy(message);
  throw InputError(fmt::format("{}{}{}", message, remedy, state_->siblings));
}

bool Checkpointer::due() const { return state_->due(); }

void Checkpointer::save(const Ledger& ledger) {
  State& state = *state_;
  if (!state.can_write()) return;
  if (!state.save([&](const checkpoint::Sink& sink) { encode(state.subject, ledger, sink); }))
    return;
  state.holder = state.file->name();
  state.tasks_in_file = task_count(ledger);
}

void Checkpointer::discard() { state_->discard(); }

std::string Checkpointer::saved_path() const {
  const State& state = *state_;
  if (!state.file) return {};
  // The own file knows its absolute path, and a library's caller may have changed directory.
  const bool exists = state.holder == state.file->name() ? state.file->exists() : state.is_copy;
  return exists ? state.holder : "";
}

std::string Checkpointer::path_holding(const Ledger& ledger) const {
  const State& state = *state_;
  std::string path = saved_path();
  if (path.empty() || state.tasks_in_file == task_count(ledger)) return path;
  state.warn(about(
      path, fmt::format("holds only {} of the {} finished tasks; a restart repeats the others",
                        state.tasks_in_file, task_count(ledger))));
  return {};
}

}  // namespace tercet
