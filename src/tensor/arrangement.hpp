#pragma once

#include <map>
#include <vector>

#include "plan/plan.hpp"
#include "tensor/contraction.hpp"

namespace tercet::tensor {

/// All that will run on one set of tensors.
struct Program {
  std::vector<Table> tables;
  /// These keep their values throughout. Any other lives from its first use in a table to its last,
  /// or to the table's end if that use writes it.
  std::vector<BlockTensor> kept{};
  /// These are only written, and lie in memory of their own, which can outlive the rest.
  std::vector<BlockTensor> results{};
  /// These are made, for a reader outside the tables.
  std::vector<BlockTensor> read{};
};

/// Where the tensors of a program lie: the same on every rank, and a pure function of its inputs.
/// Tensors that never live together share their room. Those that are used least go to the host
/// tier if the pool is short.
class Arrangement {
 public:
  struct Place {
    const Owners* owners = nullptr;
    bool is_result = false;
    bool on_host = false;
    Index offset = 0;  ///< Of a rank's share, in bytes.
  };
  struct Bytes {
    Index pool = 0;
    Index host = 0;
  };

  Arrangement(const Program& program, const Machine& machine);

  Bytes working;
  Bytes results;
  Region panels;  ///< For the matrices of a product.
  Region slots;   ///< For other ranks' parcels.
  /// The least `Machine::memory` with which it fits.
  Index least_memory = 0;
  bool fits = false;
  bool is_roomy = false;  ///< Even with all working tensors in the pool, and panels that run fast.

  [[nodiscard]] const Place& place(const BlockTensor& tensor) const { return places_.at(tensor); }

 private:
  struct Tenant;
  void lay_out(std::span<const Tenant> tenants);

  std::map<const Shape*, Owners> owners_;
  std::map<BlockTensor, Place> places_;
};

/// The room for a matrix in the panels, for each plane.
constexpr Index matrix_bytes(Index rows, Index columns, Index element_bytes) {
  return round_up(round_up(rows, 8) * round_up(columns, 8) * element_bytes, pool_alignment);
}

/// The panels that evaluating `value` needs at least: a block of each matrix. With `is_whole`, the
/// most that it could use.
Index panel_bytes(const Expression& value, const std::string& letters, bool is_whole = false);

}  // namespace tercet::tensor
