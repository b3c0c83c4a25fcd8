#pragma once

#include "backend/cell.hpp"
#include "backend/orbitals.hpp"

// The energy pass with its derivatives, for real input. docs/method.md has the equations.
// Everything is constexpr, so that the same arithmetic compiles for the CPU and for the GPU.
namespace tercet {

/// An input of the pass, and the energy's derivative by it, which lies alike.
struct Differentiated {
  const double* values;
  double* derivative;
};

struct AdjointPass {
  Form form;
  Cell cell;
  OrbitalTable table;
  /// The derivative by these is written. All others are added to, as the energy is.
  Differentiated products;
  Differentiated orbitals;
  std::array<Differentiated, 3> pairs;
  double* energy;

  /// Each is a cube with one i, j and k.
  [[nodiscard]] constexpr Index items() const {
    return Index{cell.cubes.count()} * cell.occupied.count();
  }
};

/// The working memory of a team that takes an item at a time: one thread of a CPU, or a block of a
/// GPU. Its members share each loop, as `first()` and `size` say, and meet at `wait()`. `add` is
/// atomic.
template <Form F, int Side>
class AdjointCube {
 public:
  static constexpr int points = Side * Side * Side;

  template <class Team>
  constexpr void run(const AdjointPass& pass, Index item, Team team) {
    locate(pass, item, team);
    gather<0>(pass, team);
    gather<1>(pass, team);
    gather<2>(pass, team);
    if constexpr (F == Form::closed_shell) {
      gather<3>(pass, team);
      gather<4>(pass, team);
      gather<5>(pass, team);
    }
    for (int n = team.first(); n < points; n += Team::size) differentiate(pass, point_at(n));
    team.wait();
    scatter(pass, team);
    add_to_pairs(pass, team);
    add_to_orbitals(pass, team);
    team.wait();
  }

 private:
  static constexpr int rows = order_count(F);
  /// A closed shell has a W for each row. The other form adds its rows up.
  static constexpr int orders = F == Form::closed_shell ? rows : 1;
  static constexpr int layers = 2;  // Of a pair slice: ⟨bc|jk⟩ for t1, and t2 for f.
  static constexpr int patch = Side * Side;

  /// Odd strides spread every order of (a,b,c) over the banks of a GPU's shared memory.
  static constexpr int stride(int p) { return p == 0 ? 1 : p == 1 ? Side + 1 : patch + Side + 1; }
  using Cube = std::array<double, (Side - 1) * (patch + 2 * Side + 3) + 1>;

  static constexpr Triple point_at(int n) { return {n % Side, n / Side % Side, n / patch}; }
  static constexpr int place(const Triple& x, int v = 0) {
    return x[0] * stride(order(v, 0)) + x[1] * stride(order(v, 1)) + x[2] * stride(order(v, 2));
  }
  /// The two virtuals beside `p`.
  static constexpr int second(int p) { return p == 0 ? 1 : 0; }
  static constexpr int third(int p) { return p == 2 ? 1 : 2; }

  /// A term of Z − W: its row of coefficients and its patch of a pair slice, for each layer.
  struct Singles {
    bool is_allowed;
    std::array<int, layers> coefficients;
    std::array<Index, layers> pair;
  };

  template <class Team>
  constexpr void locate(const AdjointPass& pass, Index item, Team team) {
    const Cell& cell = pass.cell;
    for (int number = team.first(); number < 1; number += Team::size) {
      cube_ = cell.cubes.at(item % cell.cubes.count());
      ijk_ = cell.orbitals_at<F>(item / cell.cubes.count());
      weight_ = cell.weight<F>(cube_, ijk_);
      eps_ijk_ = 0;
      for (int p = 0; p < 3; ++p) {
        virtuals_[p] = cell.first_virtual[p] + cube_[p] * Side;
        orbitals_[p] = cell.first_occupied[p] + ijk_[p];
        eps_ijk_ += pass.orbitals.values[pass.table.eps_h(orbitals_[p])];
      }
    }
    team.wait();
    for (int number = team.first(); number < rows * rows; number += Team::size) {
      const int n = number / rows;
      const int p = number % rows;
      patches_[n][p] = cell.terms[n][p].first_patch(cube_, cell.steps<F>(ijk_, n));
      if (p >= 3) continue;
      const Triple at = singles_places(F, n, p);
      Singles& term = singles_[n][p];
      term.is_allowed = cell.singles[n][p].per_j != 0;
      for (int layer = 0; layer < layers; ++layer) {
        term.coefficients[layer] =
            static_cast<int>(pass.table.coefficient(0, layer, virtuals_[p], orbitals_[at[0]]));
        term.pair[layer] =
            cell.pair_patch<Side>(cube_, n, p, orbitals_[at[1]], orbitals_[at[2]], layer);
      }
    }
    team.wait();
  }

  /// Of the `number`th element of a term's patches, which has the virtuals (q,r,p) of its product.
  [[nodiscard]] constexpr Index in_product(const Cell& cell, int n, int column, int number) const {
    const std::uint32_t p = number / patch;
    return Index{patches_[n][column] + p * cell.terms[n][column].stride} * patch + number % patch;
  }
  static constexpr int in_cube(int column, int number) {
    const Triple qrp = point_at(number);
    return place({qrp[2], qrp[0], qrp[1]}, virtual_order(F, column));
  }

  template <int Column, class Team>
  constexpr void gather(const AdjointPass& pass, Team team) {
    for (int number = team.first(); number < points; number += Team::size) {
      std::array<double, orders> w{};
      for (int n = 0; n < rows; ++n) {
        w[n % orders] += sign_of_term(F, n, Column) *
                         pass.products.values[in_product(pass.cell, n, Column, number)];
      }
      const int at = in_cube(Column, number);
      for (int o = 0; o < orders; ++o) w_[o][at] = Column == 0 ? w[o] : w_[o][at] + w[o];
    }
    team.wait();
  }

  /// What multiplies the other factor in the energy's numerator.
  static constexpr std::array<double, orders> contravariant(std::array<double, orders> x) {
    if constexpr (F == Form::closed_shell) {
      const std::array sums{x[0] + x[1] + x[2], x[3] + x[4] + x[5]};
      for (int o = 0; o < orders; ++o) x[o] = 3 * x[o] + sums[o / 3] - 2 * sums[1 - o / 3];
    }
    return x;
  }

  constexpr void differentiate(const AdjointPass& pass, const Triple& x) {
    const int at = place(x);
    const double* table = pass.orbitals.values;
    std::array<double, orders> w{};
    for (int o = 0; o < orders; ++o) w[o] = w_[o][at];
    std::array<double, orders> z = w;
    double gap = eps_ijk_;
    for (int p = 0; p < 3; ++p) {
      gap -= table[pass.table.eps_p(virtuals_[p] + x[p])];
      for (int n = 0; n < rows; ++n) {
        const Singles& term = singles_[n][p];
        for (int layer = 0; layer < layers; ++layer) {
          z[n % orders] +=
              sign_of_term(F, n, p) * table[term.coefficients[layer] + x[p]] *
              pass.pairs[p].values[term.pair[layer] + x[third(p)] * Side + x[second(p)]];
        }
      }
    }
    const double inverse = 1 / gap;
    const std::array<double, orders> by_z = contravariant(w);
    const std::array<double, orders> by_w = contravariant(z);
    double energy = 0;
    for (int o = 0; o < orders; ++o) {
      energy += (by_z_[o][at] = weight_ * inverse * by_z[o]) * z[o];
      // An element of a product stands in W once for each term, whichever item writes it.
      w_[o][at] = (F == Form::closed_shell ? 2 : 1) * inverse * (by_w[o] + by_z[o]);
    }
    energy_[at] = energy;
    by_eps_[at] = energy * inverse;
  }

  template <class Team>
  constexpr void scatter(const AdjointPass& pass, Team team) const {
    const SortedTriples& cubes = pass.cell.cubes;
    for (int number = team.first(); number < points; number += Team::size) {
      for (int column = 0; column < rows; ++column) {
        // Within one cube the antisymmetric form has (q,r) in both orders, and each takes half.
        const bool is_twice = F == Form::antisymmetric &&
                              (column == 0 || (cubes.first_two_same && cube_[0] == cube_[1])) &&
                              (column == 2 || (cubes.last_two_same && cube_[1] == cube_[2]));
        const int at = in_cube(column, number);
        for (int n = 0; n < rows; ++n) {
          pass.products.derivative[in_product(pass.cell, n, column, number)] =
              (is_twice ? 0.5 : 1) * sign_of_term(F, n, column) * w_[n % orders][at];
        }
      }
    }
  }

  template <class Team>
  constexpr void add_to_pairs(const AdjointPass& pass, Team team) const {
    for (int p = 0; p < 3; ++p) {
      for (int number = team.first(); number < rows * patch; number += Team::size) {
        const int n = number / patch;
        const int qr = number % patch;
        const Singles& term = singles_[n][p];
        if (!term.is_allowed) continue;
        const int first = qr % Side * stride(second(p)) + qr / Side * stride(third(p));
        std::array<double, layers> sums{};
        for (int x = 0; x < Side; ++x) {
          for (int layer = 0; layer < layers; ++layer) {
            sums[layer] += by_z_[n % orders][first + x * stride(p)] *
                           pass.orbitals.values[term.coefficients[layer] + x];
          }
        }
        for (int layer = 0; layer < layers; ++layer) {
          team.add(pass.pairs[p].derivative[term.pair[layer] + qr],
                   sign_of_term(F, n, p) * sums[layer]);
        }
      }
    }
  }

  /// For each virtual of the cube and each row; and in one more row, for its ε.
  template <class Team>
  constexpr void add_to_orbitals(const AdjointPass& pass, Team team) const {
    double* const table = pass.orbitals.derivative;
    for (int number = team.first(); number < 3 * (rows + 1) * Side; number += Team::size) {
      const int x = number % Side;
      const int p = number / Side % 3;
      const int n = number / Side / 3;
      const auto over_patch = [&](auto add) {
        for (int r = 0; r < Side; ++r) {
          for (int q = 0; q < Side; ++q)
            add(r * Side + q, x * stride(p) + q * stride(second(p)) + r * stride(third(p)));
        }
      };
      std::array<double, layers> sums{};
      if (n == rows) {
        over_patch([&](int /*qr*/, int at) { sums[0] += by_eps_[at], sums[1] += energy_[at]; });
        team.add(table[pass.table.eps_p(virtuals_[p] + x)], sums[0]);
        team.add(table[pass.table.eps_h(orbitals_[p])], -sums[0]);
        if (p == 0) team.add(*pass.energy, sums[1]);
      } else if (const Singles& term = singles_[n][p]; term.is_allowed) {
        over_patch([&](int qr, int at) {
          for (int layer = 0; layer < layers; ++layer)
            sums[layer] += by_z_[n % orders][at] * pass.pairs[p].values[term.pair[layer] + qr];
        });
        for (int layer = 0; layer < layers; ++layer)
          team.add(table[term.coefficients[layer] + x], sign_of_term(F, n, p) * sums[layer]);
      }
    }
  }

  std::array<Cube, orders> w_;  ///< W, and then the derivative by it.
  std::array<Cube, orders> by_z_;
  Cube energy_;
  Cube by_eps_;  ///< By that of a virtual.

  Triple cube_;
  Triple ijk_;
  Triple virtuals_;  ///< These two count from the first of all.
  Triple orbitals_;
  double weight_;
  double eps_ijk_;
  std::array<std::array<std::uint32_t, rows>, rows> patches_;
  std::array<std::array<Singles, 3>, rows> singles_;
};

}  // namespace tercet
