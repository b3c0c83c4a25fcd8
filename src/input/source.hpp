#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "method/tensors.hpp"
#include "tercet/calculation.hpp"

namespace tercet {

class Device;
class Parts;

struct TensorInfo {
  std::string name;         ///< What a message calls it: its file's path, say.
  bool is_complex = false;  ///< Never for ε.
  bool row_major = false;   ///< The last index runs fastest. Otherwise the first does.
  /// Set if a tensor of four indices is given as its allowed blocks alone, as input/parts.hpp lays
  /// them out. `Source::read` then takes it as a tensor of one index, of this length.
  std::optional<Index> packed_length{};
  /// It lies in a device's memory, or is made there, so that `Source::read_on` is the fast way.
  bool on_device = false;
  /// Set if the run has computed it. Each rank then has only these parts, which are packed.
  std::shared_ptr<const Parts> own_parts{};
};

constexpr Index planes_of(const TensorInfo& info) { return info.is_complex ? 2 : 1; }

/// Where the tensors come from: files, a generator or the caller's memory. Every rank has one, and
/// it knows nothing of the others.
class Source {
 public:
  Source() = default;
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] virtual Sizes sizes() const = 0;

  /// Nothing if the source lacks the tensor.
  [[nodiscard]] virtual std::optional<TensorInfo> find(Tensor tensor) const = 0;

  /// False for made-up tensors, whose amplitudes do not belong to their integrals.
  [[nodiscard]] virtual bool is_physical() const { return true; }

  [[nodiscard]] virtual Calculation calculation() const { return {}; }

  /// Fills `values` with any box, in atomic units and in the order that `find` gives; a complex
  /// element is two doubles. It is called on the thread that started the run, and may use OpenMP.
  /// Most calls ask for slabs of some 16 MB that are contiguous in that order, in rising order.
  /// Throws InputError.
  virtual void read(Tensor tensor, const Box& box, std::span<double> values) = 0;
  /// Likewise into the memory of `device`, in order with the work queued there. Unless a source
  /// knows better, the values go by way of `read`.
  virtual void read_on(Device& device, Tensor tensor, const Box& box, double* values);

  /// Where the caller wants a block of what a run computes, if anywhere.
  [[nodiscard]] virtual std::span<double> room_for(Tensor /*tensor*/) const { return {}; }

  /// Throws InputError if what has been read since the source was opened may be of two inputs.
  virtual void verify_unchanged() const {}
};

}  // namespace tercet
