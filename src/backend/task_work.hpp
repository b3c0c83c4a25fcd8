#pragma once

#include <array>
#include <span>
#include <vector>

#include "backend/subtask.hpp"
#include "plan/offsets.hpp"
#include "plan/step.hpp"

namespace tercet {

/// product = R · Lᵀ, and zero where the depth is. Offsets are in bytes: into the pool for the
/// operands, into the products' region for the result, which is column-major and dense.
struct Gemm {
  Index rows;     ///< The lines of R.
  Index columns;  ///< The lines of L.
  Index depth;
  Index left_depth;  ///< All columns of L, of which it takes `depth`.
  Index right;
  Index left;
  Index product;
};

/// The triples of bands I ≥ J ≥ K, which may be too many for SortedTriples.
class BandTriples {
 public:
  explicit BandTriples(const Layout& layout) : bands_(layout.bands) {}

  [[nodiscard]] Index count() const { return task_count(bands_); }
  [[nodiscard]] Triple at(Index n) const;

 private:
  Index bands_;
};

/// A task with one triple of bands: its GEMMs, and the subtasks that read their products. It
/// allocates only when it is made, so a worker keeps one. `offsets` must outlive it.
class TaskWork {
 public:
  explicit TaskWork(const Offsets& offsets);

  /// `task` must last until the next call.
  void set(const PlacedTask& task, const Triple& bands);

  [[nodiscard]] std::span<const Gemm> gemms() const { return gemms_; }

  template <class Visit>
  void for_each_subtask(Visit visit) {
    const int spaces = method_.occupied.count();
    for (int ij = 0; ij < spaces * spaces; ++ij) {
      if (set_subtask(ij / spaces, ij % spaces)) visit(subtask_);
    }
  }

  /// After a task's last triple of bands, and else none. A strip is like a subtask of three whole
  /// spaces, but it has every k for each i ≥ j, and no terms.
  template <class Visit>
  void for_each_strip(Visit visit) {
    for (int i = 0; i < method_.occupied.count() && bands_[2] == layout_.bands - 1; ++i) {
      for (int j = 0; j <= i; ++j) {
        if (set_strip(i, j)) visit(subtask_);
      }
    }
  }

 private:
  static constexpr Index no_product = -1;

  /// Where the product starts that has these orders of the tiles and bands, and this space of k.
  Index& origin(int v, int o, int k_space) { return origins_[(k_space * 6 + o) * 6 + v]; }
  void add_gemms(int v, int o, int k_space);
  void add_zeros();
  void place_products();
  /// False if no subtask has these spaces of i and j.
  bool set_subtask(int i_space, int j_space);
  bool set_strip(int i_space, int j_space);
  /// With the space of k that conserves the label, or `Spaces::none`.
  [[nodiscard]] Triple spaces_with(int i_space, int j_space) const;
  void set_terms(int n, const std::array<Orbital, 3>& firsts);
  void set_singles(int n, const Triple& spaces);

  const Offsets& offsets_;
  const Layout& layout_;
  const Method& method_;
  int orders_;

  const PlacedTask* task_ = nullptr;
  Triple tiles_{};
  Triple bands_{};
  Label label_ = 0;  ///< The sum of the task's three.
  /// Where tiles or bands coincide, several orders name one product: that of the first of them.
  std::array<int, 6> same_v_{};
  std::array<int, 6> same_o_{};
  bool lacks_terms_ = false;
  Index zeros_ = 0;
  std::vector<Index> origins_;
  std::vector<Gemm> gemms_;
  Subtask subtask_{};
};

}  // namespace tercet
