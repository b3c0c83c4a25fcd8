#pragma once

#include <utility>

#include "backend/cell.hpp"
#include "backend/line.hpp"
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
/// GPU. Its `size` members share each loop, a line of `Lanes` at a time and from their `first()`,
/// and meet at `wait()`. Its `add` is safe from other teams, and `expect` tells it of a patch that
/// it will read and of one that it will write.
template <Form F, class Team>
class AdjointCube {
 public:
  constexpr void run(const AdjointPass& pass, Index item) {
    locate(pass, item);
    run(pass, std::make_integer_sequence<int, rows>());
  }

 private:
  using Values = Line<typename Team::Lanes>;
  static constexpr int side = Team::side;
  static constexpr int patch = side * side;
  static constexpr int points = side * patch;
  static constexpr int step = Team::size * Values::length;
  static constexpr int rows = order_count(F);
  /// A closed shell has a W for each row. The other form adds its rows up.
  static constexpr int orders = F == Form::closed_shell ? rows : 1;
  static constexpr int layers = 2;  // Of a pair slice: ⟨bc|jk⟩ for t1, and t2 for f.
  using Orders = std::array<Values, orders>;

  /// Odd strides spread every order of (a,b,c) over the banks of a GPU's shared memory.
  static constexpr int stride(int p) {
    const int line = Values::length == 1 ? side + 1 : side;
    return p == 0 ? 1 : p == 1 ? line : side * line + line - side;
  }
  using Cube = std::array<double, (side - 1) * (stride(0) + stride(1) + stride(2)) + 1>;

  static constexpr int first_line() { return Team::first() * Values::length; }
  static constexpr Triple point_at(int n) { return {n % side, n / side % side, n / patch}; }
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

  template <int... Columns>
  constexpr void run(const AdjointPass& pass, std::integer_sequence<int, Columns...> /*all*/) {
    (gather<Columns>(pass), ...);
    for (int n = first_line(); n < points; n += step) differentiate(pass, n);
    Team::wait();
    (scatter<Columns>(pass), ...);
    add_to_pairs(pass);
    add_to_orbitals(pass);
  }

  constexpr void locate(const AdjointPass& pass, Index item) {
    const Cell& cell = pass.cell;
    if (Team::first() == 0) {
      cube_ = cell.cubes.at(item % cell.cubes.count());
      ijk_ = cell.orbitals_at<F>(item / cell.cubes.count());
      weight_ = cell.weight<F>(cube_, ijk_);
      eps_ijk_ = 0;
      for (int p = 0; p < 3; ++p) {
        virtuals_[p] = cell.first_virtual[p] + cube_[p] * side;
        orbitals_[p] = cell.first_occupied[p] + ijk_[p];
        eps_ijk_ += pass.orbitals.values[pass.table.eps_h(orbitals_[p])];
      }
    }
    Team::wait();
    for (int number = Team::first(); number < rows * rows; number += Team::size) {
      const int n = number / rows;
      const int p = number % rows;
      patches_[n][p] = cell.terms[n][p].first_patch(cube_, cell.steps<F>(ijk_, n));
      for (int line = 0; line < points; line += patch) {
        const Index at = in_product(cell, n, p, line);
        Team::expect(pass.products.values + at, pass.products.derivative + at);
      }
      if (p >= 3) continue;
      const Triple at = singles_places(F, n, p);
      Singles& term = singles_[n][p];
      term.is_allowed = cell.singles[n][p].per_j != 0;
      for (int layer = 0; layer < layers; ++layer) {
        term.coefficients[layer] =
            static_cast<int>(pass.table.coefficient(0, layer, virtuals_[p], orbitals_[at[0]]));
        term.pair[layer] =
            cell.pair_patch<side>(cube_, n, p, orbitals_[at[1]], orbitals_[at[2]], layer);
      }
    }
    Team::wait();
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

  template <int Column>
  constexpr void gather(const AdjointPass& pass) {
    constexpr int along = in_cube(Column, 1);
    for (int number = first_line(); number < points; number += step) {
      Orders w{};
      for (int n = 0; n < rows; ++n) {
        w[n % orders] += sign_of_term(F, n, Column) *
                         Values(pass.products.values + in_product(pass.cell, n, Column, number));
      }
      for (int o = 0; o < orders; ++o) {
        double* const sum = &w_[o][in_cube(Column, number)];
        (Column == 0 ? w[o] : w[o] + Values(sum, along)).store(sum, along);
      }
    }
    Team::wait();
  }

  /// What multiplies the other factor in the energy's numerator.
  static constexpr Orders contravariant(const Orders& given) {
    Orders x = given;
    if constexpr (F == Form::closed_shell) {
      const std::array sums{x[0] + x[1] + x[2], x[3] + x[4] + x[5]};
      for (int o = 0; o < orders; ++o) x[o] = 3 * x[o] + sums[o / 3] - 2 * sums[1 - o / 3];
    }
    return x;
  }

  /// What virtual `P` adds to Z − W and to D, for a line along a.
  template <int P>
  constexpr void add_terms(const AdjointPass& pass, const Triple& x, Orders& z, Values& gap) const {
    constexpr int along = P == 0 ? 1 : 0;
    const double* table = pass.orbitals.values + x[P];
    const double* pair = pass.pairs[P].values + (x[third(P)] * side + x[second(P)]);
    gap = gap - Values(table + pass.table.eps_p(virtuals_[P]), along);
    for (int n = 0; n < rows; ++n) {
      const Singles& term = singles_[n][P];
      for (int layer = 0; layer < layers; ++layer) {
        z[n % orders] += sign_of_term(F, n, P) * Values(table + term.coefficients[layer], along) *
                         Values(pair + term.pair[layer], 1 - along);
      }
    }
  }

  constexpr void differentiate(const AdjointPass& pass, int point) {
    const Triple x = point_at(point);
    const int at = place(x);
    Orders w{};
    for (int o = 0; o < orders; ++o) w[o] = Values(&w_[o][at]);
    Orders z = w;
    Values gap = eps_ijk_;
    add_terms<0>(pass, x, z, gap);
    add_terms<1>(pass, x, z, gap);
    add_terms<2>(pass, x, z, gap);
    const Values inverse = 1 / gap;
    const Orders by_z = contravariant(w);
    const Orders by_w = contravariant(z);
    Values energy;
    for (int o = 0; o < orders; ++o) {
      const Values weighted = weight_ * inverse * by_z[o];
      weighted.store(&by_z_[o][at]);
      energy += weighted * z[o];
      // An element of a product stands in W once for each term, whichever item writes it.
      ((F == Form::closed_shell ? 2 : 1) * inverse * (by_w[o] + by_z[o])).store(&w_[o][at]);
    }
    energy.store(&energy_[point]);
    (energy * inverse).store(&by_eps_[at]);
  }

  template <int Column>
  constexpr void scatter(const AdjointPass& pass) const {
    // Within one cube the antisymmetric form has (q,r) in both orders, and each takes half.
    const SortedTriples& cubes = pass.cell.cubes;
    const bool is_twice = F == Form::antisymmetric &&
                          (Column == 0 || (cubes.first_two_same && cube_[0] == cube_[1])) &&
                          (Column == 2 || (cubes.last_two_same && cube_[1] == cube_[2]));
    constexpr int along = in_cube(Column, 1);
    for (int number = first_line(); number < points; number += step) {
      for (int n = 0; n < rows; ++n) {
        const Values by_w(&w_[n % orders][in_cube(Column, number)], along);
        ((is_twice ? 0.5 : 1) * sign_of_term(F, n, Column) * by_w)
            .store(pass.products.derivative + in_product(pass.cell, n, Column, number));
      }
    }
  }

  constexpr void add_to_pairs(const AdjointPass& pass) const {
    for (int p = 0; p < 3; ++p) {
      for (int number = first_line(); number < rows * patch; number += step) {
        const int n = number / patch;
        const int qr = number % patch;
        const Singles& term = singles_[n][p];
        if (!term.is_allowed) continue;
        const int first = qr % side * stride(second(p)) + qr / side * stride(third(p));
        std::array<Values, layers> sums{};
        for (int x = 0; x < side; ++x) {
          const Values by_z(&by_z_[n % orders][first + x * stride(p)], stride(second(p)));
          for (int layer = 0; layer < layers; ++layer)
            sums[layer] += by_z * pass.orbitals.values[term.coefficients[layer] + x];
        }
        for (int layer = 0; layer < layers; ++layer) {
          Team::add(pass.pairs[p].derivative + term.pair[layer] + qr,
                    sign_of_term(F, n, p) * sums[layer]);
        }
      }
    }
  }

  /// For each virtual of the cube and each row; and in one more row, for its ε.
  constexpr void add_to_orbitals(const AdjointPass& pass) const {
    double* const table = pass.orbitals.derivative;
    for (int number = first_line(); number < 3 * (rows + 1) * side; number += step) {
      const int x = number % side;
      const int p = number / side % 3;
      const int n = number / side / 3;
      const auto line = [&](const Cube& cube, int qr) {
        return Values(
            &cube[x * stride(p) + qr % side * stride(second(p)) + qr / side * stride(third(p))],
            stride(p));
      };
      std::array<Values, layers> sums{};
      if (n == rows) {
        for (int qr = 0; qr < patch; ++qr) {
          sums[0] += line(by_eps_, qr);
          if (p == 0) sums[1] += Values(&energy_[qr * side + x]);
        }
        Team::add(table + pass.table.eps_p(virtuals_[p] + x), sums[0]);
        Team::add(table + pass.table.eps_h(orbitals_[p]), Line<double>(-sums[0].sum()));
        if (p == 0) Team::add(pass.energy, Line<double>(sums[1].sum()));
      } else if (const Singles& term = singles_[n][p]; term.is_allowed) {
        for (int qr = 0; qr < patch; ++qr) {
          for (int layer = 0; layer < layers; ++layer)
            sums[layer] +=
                line(by_z_[n % orders], qr) * pass.pairs[p].values[term.pair[layer] + qr];
        }
        for (int layer = 0; layer < layers; ++layer)
          Team::add(table + term.coefficients[layer] + x, sign_of_term(F, n, p) * sums[layer]);
      }
    }
  }

  std::array<Cube, orders> w_;  ///< W, and then the derivative by it.
  std::array<Cube, orders> by_z_;
  std::array<double, points> energy_;  ///< Read in one order only, so it needs no odd strides.
  Cube by_eps_;                        ///< By that of a virtual.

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
