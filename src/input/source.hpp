#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "base/index.hpp"

namespace tercet {

/// The inputs, with their indices. Checkpoints hash these numbers: add new ones at the end.
enum class Tensor {
  eps_h,    ///< i
  eps_p,    ///< a
  t1,       ///< a i
  t2,       ///< a b i j
  v_pphh,   ///< a b i j
  v_hhhp,   ///< i j k a
  v_ppph,   ///< a b c i
  j_hhhp,   ///< i j k a
  j_ppph,   ///< a b c i
  fock_ph,  ///< a i
  vertex,   ///< G p q, over all states, holes first
};

/// One number per axis. A tensor of lower rank has length 1 on the axes it lacks.
using Axes = std::array<Index, 4>;

/// A block of a tensor.
struct Box {
  Axes begin{};
  Axes extent{1, 1, 1, 1};

  [[nodiscard]] Index size() const { return extent[0] * extent[1] * extent[2] * extent[3]; }
};

struct Sizes {
  Index no = 0;
  Index nv = 0;
  Index naux = 0;          ///< The vertex's G, or 0 if there is no vertex.
  bool half_grid = false;  ///< The vertex gives real integrals: Re Σ conj Γ[G,p,s] Γ[G,q,r].
};

/// The most that each size may be. Up to these, no count of elements or bytes overflows.
constexpr Index max_occupied = 10'000;
constexpr Index max_virtual = 20'000;
constexpr Index max_auxiliary = 10'000'000;

constexpr Axes extents(Tensor tensor, const Sizes& sizes) {
  const Index no = sizes.no;
  const Index nv = sizes.nv;
  switch (tensor) {
    case Tensor::eps_h:
      return {no, 1, 1, 1};
    case Tensor::eps_p:
      return {nv, 1, 1, 1};
    case Tensor::t1:
    case Tensor::fock_ph:
      return {nv, no, 1, 1};
    case Tensor::t2:
    case Tensor::v_pphh:
      return {nv, nv, no, no};
    case Tensor::v_hhhp:
    case Tensor::j_hhhp:
      return {no, no, no, nv};
    case Tensor::v_ppph:
    case Tensor::j_ppph:
      return {nv, nv, nv, no};
    case Tensor::vertex:
      return {sizes.naux, no + nv, no + nv, 1};
  }
  return {};
}

struct TensorInfo {
  std::string name;         ///< What a message calls it: its file's path, say.
  bool is_complex = false;  ///< Never for ε.
  bool row_major = false;   ///< The last index runs fastest. Otherwise the first does.
};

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

  /// Fills `values` with any box, in atomic units and in the order that `find` gives; a complex
  /// element is two doubles. It is called on the thread that started the run, and may use OpenMP.
  /// Most calls ask for slabs of some 16 MB that are contiguous in that order, in rising order.
  /// Throws InputError.
  virtual void read(Tensor tensor, const Box& box, std::span<double> values) = 0;
};

}  // namespace tercet
