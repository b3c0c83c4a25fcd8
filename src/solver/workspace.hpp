#pragma once

#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "input/parts.hpp"
#include "tensor/executor.hpp"
#include "theory/vertex.hpp"

// Runs the theory's tables on an input.
namespace tercet::solver {

/// Where an input tensor goes. An index over all states gives only those of its letter's kind.
struct Destination {
  tensor::Indexed to;
  /// The letters of `to`, in the order of the input's indices.
  std::string order;
  tensor::Effect effect{};
  Index first_q = 0;          ///< The Q of the input's first G.
  bool swaps_planes = false;  ///< x + iy is taken as y + ix.
};

/// An input tensor's letters, with the two of each electron side by side.
std::string chemists_letters(Tensor tensor);
/// For a tensor that is an input tensor in that order.
Destination as_input(Tensor input, const tensor::BlockTensor& tensor);

/// An executor that knows how the input's orbitals lie along the axes.
class Workspace : public tensor::Executor {
 public:
  /// All arguments must outlive it.
  Workspace(const theory::Indices& indices, const tensor::Arrangement& arrangement,
            std::array<Memory, 2> memory, Device& device, Transport* transport,
            const Communicator& comm);

  /// Reads these parts of an input tensor, and writes what this rank owns. It does not communicate.
  void import(Source& source, Tensor input, const Part& part, std::span<const Destination> to);
  /// All blocks of a role that the source has.
  void import(Source& source, Tensor role, const Labels& labels, std::span<const Destination> to);
  /// Adds the source's vertices to one that is zero. A complex one becomes twice as long.
  void import(Source& source, const theory::Vertex& vertex);
  /// From the host.
  void import(const Slab& slab, const Destination& to);
  /// Writes `element(p, q)` into a matrix, where p and q count the sets one after the other.
  void fill(const tensor::Indexed& matrix,
            const std::function<std::complex<double>(Index, Index)>& element);
  /// Between two tensors of one Shape object, which takes no schedule. It does not communicate.
  void copy(const tensor::BlockTensor& to, const tensor::BlockTensor& from, tensor::Effect effect);
  /// The way back from `import`, into the source's room for a real tensor, on the ranks that have
  /// one. Collective.
  void give(const Source& source, Tensor output, std::span<const Destination> from);

  /// Some elements of an input tensor, dense at `data`, as a window on `at.to`.
  [[nodiscard]] tensor::Window window(const Destination& at, Tensor input, const IndexLists& lists,
                                      bool is_complex, bool row_major, double* data) const;

 private:
  using Read = std::function<void(const Box&, double* on_device)>;

  void import(Tensor input, const TensorInfo& info, const Part& part, const Read& read,
              std::span<const Destination> to);
  void upload(double* to, std::span<const double> values);

  const theory::Indices& indices_;
  Device& device_;
  const Communicator& comm_;
  std::span<double> staging_;
};

}  // namespace tercet::solver
