#pragma once

#include <functional>
#include <map>
#include <memory>

#include "context/context.hpp"
#include "input/overlay.hpp"
#include "solver/planning.hpp"
#include "solver/workspace.hpp"

namespace tercet::solver {

/// A source with the results of a program, which it holds where they were computed. Each rank
/// offers the parts that it owns, and after `publish` all of a matrix.
class Computed final : public Overlay {
 public:
  using Visit = std::function<void(const Slab&)>;

  /// Takes memory for the plan's results, which have these roles. Collective.
  Computed(Source& under, Planned plan, std::map<Tensor, tensor::BlockTensor> roles,
           Context& context);

  [[nodiscard]] Memory memory() const { return pool_.memory(); }

  /// Shows every part of every result to all ranks. Collective.
  void show(const Visit& visit);
  /// Once the results are final: fills the matrices, and the caller's arrays. Collective.
  void publish();
  /// On one rank: offers plain tensors, of which any box can be read.
  void offer_whole();

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override;
  void read(Tensor tensor, const Box& box, std::span<double> values) override;
  void read_on(Device& device, Tensor tensor, const Box& box, double* values) override;

 private:
  /// The blocks that a rank owns or that a symmetry makes of those.
  [[nodiscard]] Parts parts_of(Tensor input, int rank) const;
  void show(Tensor input, const Visit& visit);

  Planned plan_;
  std::map<Tensor, tensor::BlockTensor> roles_;
  const Context& context_;
  Pool pool_;
  Workspace workspace_;
  std::map<Tensor, std::shared_ptr<const Parts>> own_;
  std::map<Tensor, std::vector<double>> matrices_;
  bool is_whole_ = false;
};

}  // namespace tercet::solver
