#pragma once

#include <optional>

#include "backend/orbitals.hpp"
#include "context/context.hpp"
#include "plan/sum_places.hpp"
#include "solver/lambda_plan.hpp"
#include "theory/triples.hpp"

namespace tercet::solver {

/// The derivatives of (T) that a rank adds up in the loop, and their way from there into Λ.
class TriplesSums final : public Seed {
 public:
  /// Takes memory for the sums of a plan that has an adjoint. Collective.
  TriplesSums(const Plan& plan, const Orbitals& orbitals, Context& context);

  [[nodiscard]] std::byte* memory() const { return pool_.memory().pool; }
  /// What the loop is to take: no two energies of one space are equal in it.
  [[nodiscard]] const Orbitals& orbitals() const { return orbitals_; }

  tensor::Program program(const theory::Indices& x, const theory::Lambda& lambda) override;
  void add_to(Workspace& workspace, const theory::Lambda& lambda) override;

 private:
  void add_ranks();
  void write_matrices(Workspace& workspace, const theory::Lambda& lambda) const;
  void write_vertex(Workspace& workspace, const theory::Vertex& to) const;
  /// The part of L that has κ in this range.
  void add_left(Workspace& workspace, Range inner, const tensor::BlockTensor& to) const;
  void add_pairs(Workspace& workspace, int layer, const tensor::BlockTensor& to) const;
  /// The place of a tile's first orbital on the axis of a tensor.
  [[nodiscard]] Index first_of(Index tile) const;

  const Context& context_;
  const Layout layout_;
  const Method& method_ = layout_.method();
  const Offsets offsets_{layout_};
  const SumPlaces places_{layout_};
  Orbitals orbitals_;
  Pool pool_;
  std::optional<theory::TriplesAdjoint> equations_;
};

}  // namespace tercet::solver
