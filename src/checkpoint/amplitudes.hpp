#pragma once

#include <fstream>
#include <optional>

#include "checkpoint/saver.hpp"
#include "comm/communicator.hpp"
#include "input/parts.hpp"
#include "tercet/report.hpp"

namespace tercet {

/// Keeps t or Λ in a file beside the job's other checkpoint, in pieces that name their
/// orbitals, so that any number of ranks can take them. Rank 0 alone touches the file. With
/// checkpoints off, it does nothing.
class AmplitudeCheckpointer {
 public:
  using Visit = std::function<void(const Slab&)>;
  struct State {
    Iteration last;
    double shift = 0;        ///< The level shift that the job has come to.
    bool has_guess = false;  ///< It began with a caller's amplitudes.
    /// Numbers that the same input and amplitudes give again, up to rounding.
    std::array<double, 8> signature{};
  };

  /// Claims the file. Collective. Throws InputError if it is damaged, or of another job.
  AmplitudeCheckpointer(const Options& options, const checkpoint::Subject& subject,
                        const Communicator& comm, const checkpoint::Warn& warn);

  [[nodiscard]] bool has_saved() const { return saved_.has_value(); }
  /// Shows the saved amplitudes to all ranks, if there are any. Collective, and once.
  std::optional<State> restore(const Sizes& sizes, const Visit& take);
  /// Throws InputError about the file that was read, from a phrase such as "is damaged".
  [[noreturn]] void refuse(std::string_view phrase) const;

  [[nodiscard]] bool is_enabled() const { return is_enabled_; }
  /// Only ever true on rank 0.
  [[nodiscard]] bool due() const { return saver_.due(); }
  /// `show` must show all amplitudes. Collective.
  void save(const State& state, const std::function<void(const Visit&)>& show);
  void discard() const { saver_.discard(); }
  /// On rank 0, the file that was last read or written, or else nothing.
  [[nodiscard]] const std::string& path() const { return holder_; }

 private:
  void open(const Options& options);
  /// Runs `work` on rank 0, and refuses the file if it throws a phrase. Collective.
  void on_root(const std::function<void()>& work) const;

  checkpoint::Subject subject_;
  const Communicator& comm_;
  bool is_enabled_;
  checkpoint::Saver saver_;
  std::string holder_;
  std::ifstream stream_;
  checkpoint::Reader in_{stream_};
  std::optional<State> saved_;
};

}  // namespace tercet
