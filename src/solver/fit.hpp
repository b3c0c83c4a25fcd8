#pragma once

#include <cstdint>
#include <functional>

#include "context/context.hpp"
#include "method/tensors.hpp"

namespace tercet::solver {

/// A molecule's fit L[G,μν] over its basis functions μ ≥ ν, from which the vertices of many sets of
/// real orbitals are cut.
class Fit {
 public:
  /// Writes a box of whole rows, each a packed lower triangle. One cut asks in rising order.
  using Read = std::function<void(const Box& rows, double* values)>;

  Fit(Index length, Index functions, Read read)
      : length_(length), functions_(functions), read_(std::move(read)) {}

  [[nodiscard]] Index length() const { return length_; }

  /// Γ[G,p,q] in the memory of the context's device, for the orbitals c[μ,p]. Both are
  /// column-major. A GPU that stays open keeps as much of the fit as a third of its memory holds.
  /// Throws InputError at a size that is out of range.
  Buffer cut(Context& context, const double* coefficients, Index orbitals);

 private:
  [[nodiscard]] Index pairs() const { return functions_ * (functions_ + 1) / 2; }
  void keep(Context& context, Index memory, Index at_once);
  /// Reads rows into the device's memory.
  void fetch(Device& device, Index first, Index count, std::byte* to) const;

  Index length_;
  Index functions_;
  Read read_;
  std::uint64_t opening_ = 0;  ///< Of the context whose device has `kept_`.
  Index kept_rows_ = 0;
  Buffer kept_;
};

}  // namespace tercet::solver
