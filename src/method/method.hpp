#pragma once

#include <vector>

#include "method/corrections.hpp"
#include "method/form.hpp"
#include "method/spaces.hpp"

namespace tercet {

/// What a run computes, and from which tensors.
struct Recipe {
  Reference reference = Reference::restricted;
  bool is_complex = false;
  bool has_fock = false;
  Index naux = 0;  ///< Above 0, ⟨ab|ci⟩ is made from a vertex of this length.
  bool complex_vertex = false;
  bool full_grid = false;  ///< The vertex gives complex integrals.
  Corrections corrections{};
  bool has_adjoint = false;  ///< The derivatives of plain, real (T) from a vertex are wanted too.

  [[nodiscard]] bool from_vertex() const { return naux > 0; }
  [[nodiscard]] bool projects() const { return spec_of(corrections.first).projects; }
  /// Complex numbers are kept as a real and an imaginary plane, so that every GEMM is real.
  [[nodiscard]] int planes() const { return is_complex ? 2 : 1; }
};

/// Three virtual spaces. It holds the occupied triples whose labels have the same sum.
using Sector = Triple;

/// All that the engine knows of the theory: a form, and spaces whose labels every tensor conserves.
class Method : public Recipe {
 public:
  Method(const Recipe& recipe, const Labels& labels);

  Form form;
  Group group;  ///< Of the input's labels.
  Conservation law;
  Spaces occupied;
  Spaces virtuals;

  /// The singles' terms are `singles_factor` · (`singles` · ⟨ab|ij⟩ + f · the first channel's
  /// amplitudes).
  Tensor singles = Tensor::t1;
  double singles_factor = 1;
  std::vector<Formula> formulas;

  [[nodiscard]] int channels() const { return static_cast<int>(channels_.size()); }
  [[nodiscard]] const Channel& channel(int number) const { return channels_[number]; }

  [[nodiscard]] bool is_antisymmetric() const { return form == Form::antisymmetric; }
  [[nodiscard]] bool has_labels() const { return group.size() > 1; }
  [[nodiscard]] Method without_labels() const;

  /// The range of κ where it has this label: the virtuals e, then the occupied l.
  [[nodiscard]] Index depth(Label label) const {
    return virtuals.size_of(label) + occupied.size_of(label);
  }
  [[nodiscard]] Label virtual_sum(int first, int second) const {
    return law.add(virtuals[first].label, virtuals[second].label);
  }
  /// The pairs (j,k) with this sum of labels.
  [[nodiscard]] Index ordered_pairs(Label sum) const { return ordered_pairs_[sum]; }
  /// Those of them that L holds.
  [[nodiscard]] Index left_pairs(Label sum) const;

  /// The counted work for one a > b > c of a sector.
  [[nodiscard]] double flop_per_triple(const Sector& sector) const;
  /// The counted work of the whole job.
  [[nodiscard]] double flop() const { return flop_; }
  /// The mean depth of its products.
  [[nodiscard]] double mean_depth() const { return mean_depth_; }

  /// The part of the energy that a sector adds to: how many of its spaces are of the second set.
  [[nodiscard]] int part_of(const Sector& sector) const {
    return virtuals[sector[0]].set + virtuals[sector[1]].set + virtuals[sector[2]].set;
  }

 private:
  void choose_formulas();
  void count_work();

  std::vector<Channel> channels_;
  std::vector<Index> ordered_pairs_;
  /// The work of X[p;qr] over all ijk, by the space of p and the sum of the labels of q and r.
  std::vector<double> product_flop_;
  double flop_ = 0;
  double mean_depth_ = 1;
};

}  // namespace tercet
