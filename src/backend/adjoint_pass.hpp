#pragma once

#include "backend/line.hpp"
#include "backend/orbitals.hpp"
#include "backend/subtask.hpp"
#include "base/unrolled.hpp"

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
  Subtask subtask;
  OrbitalTable table;
  /// The derivative by these is written, maybe over them: no other item reads the same. All others
  /// are added to, as the energy is.
  Differentiated products;
  Differentiated orbitals;
  std::array<Differentiated, 3> pairs;
  double* energy;

  /// Each is a cube with one i, j and k.
  [[nodiscard]] constexpr Index items() const {
    return Index{subtask.cubes.count()} * subtask.occupied.count();
  }
};

/// The working memory of a team that takes an item at a time: one thread of a CPU, or a block of a
/// GPU. Its `size` members share each loop, a line of `Lanes` at a time and from their `first()`,
/// and meet at `wait()`. Its `add` takes a member's next lines and is safe from other teams, and
/// `expect` tells it of a patch that it will read.
template <Form F, class Team>
class AdjointCube {
 public:
  constexpr void run(const AdjointPass& pass, Index item) {
    locate(pass, item);
    if constexpr (last_along == 2) gather<2>(pass);
    gather<1>(pass);
    gather<0>(pass);
    for (int n = first_line(); n < points; n += step) differentiate(pass, n);
    Team::wait();
    if constexpr (last_along == 2) scatter<2>(pass);
    scatter<1>(pass);
    scatter<0>(pass);
    unrolled<3>([&](int p) { add_to_pairs(pass, p); });
    add_to_orbitals(pass);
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
  /// The products' lines run along the virtuals up to this one.
  static constexpr int last_along = F == Form::closed_shell ? 2 : 1;
  static constexpr int layers = 2;  // Of a pair slice: ⟨bc|jk⟩ for t1, and t2 for f.
  using Orders = std::array<Values, orders>;

  /// Odd strides spread every order of (a,b,c) over the banks of a GPU's shared memory.
  static constexpr int stride(int p) {
    const int line = Values::length == 1 ? side + 1 : side;
    return p == 0 ? 1 : p == 1 ? line : side * line + line - side;
  }
  using Cube = std::array<double, (side - 1) * (stride(0) + stride(1) + stride(2)) + 1>;

  static constexpr int first_line() { return Team::first() * Values::length; }
  /// Counting fastest along virtual `q`.
  static constexpr Triple point_at(int n, int q = 0) {
    Triple x{};
    x[q] = n % side;
    x[second(q)] = n / side % side;
    x[third(q)] = n / patch;
    return x;
  }
  static constexpr int place(const Triple& x) {
    return x[0] * stride(0) + x[1] * stride(1) + x[2] * stride(2);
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

  constexpr void locate(const AdjointPass& pass, Index item) {
    const Subtask& subtask = pass.subtask;
    if (Team::first() == 0) {
      cube_ = subtask.cubes.at(item % subtask.cubes.count());
      ijk_ = subtask.orbitals_at<F>(item / subtask.cubes.count());
      weight_ = subtask.weight<F>(cube_, ijk_);
      eps_ijk_ = 0;
      for (int p = 0; p < 3; ++p) {
        virtuals_[p] = subtask.first_virtual[p] + cube_[p] * side;
        orbitals_[p] = subtask.first_occupied[p] + ijk_[p];
        eps_ijk_ += pass.orbitals.values[pass.table.eps_h(orbitals_[p])];
      }
    }
    Team::wait();
    for (int number = Team::first(); number < rows * rows; number += Team::size) {
      const int n = number / rows;
      const int p = number % rows;
      patches_[n][p] = subtask.terms[n][p].first_patch(cube_, subtask.steps<F>(ijk_, n));
      for (int x = 0; x < side; ++x)
        Team::expect(pass.products.values + in_product(pass.subtask, n, p, {x, 0, 0}));
      if (p >= 3) continue;
      const Triple at = singles_places(F, n, p);
      Singles& term = singles_[n][p];
      term.is_allowed = subtask.singles[n][p].per_j != 0;
      for (int layer = 0; layer < layers; ++layer) {
        term.coefficients[layer] =
            static_cast<int>(pass.table.coefficient(0, layer, virtuals_[p], orbitals_[at[0]]));
        term.pair[layer] =
            subtask.pair_patch<side>(cube_, n, p, orbitals_[at[1]], orbitals_[at[2]], layer);
        Team::expect(pass.pairs[p].derivative + term.pair[layer]);
      }
    }
    Team::wait();
  }

  /// `pqr` are the virtuals in the order of the term's product.
  [[nodiscard]] constexpr Index in_product(const Subtask& subtask, int n, int column,
                                           const Triple& pqr) const {
    return (patches_[n][column] + Index{subtask.terms[n][column].stride} * pqr[0]) * patch +
           (pqr[2] * side + pqr[1]);
  }

  /// The terms of W's order `o` whose lines run along `Q`, with the place of point `x` in each.
  /// They are taken together, since to turn a line costs more than to read it.
  template <int Q, class Visit>
  constexpr void for_each_term(const Subtask& subtask, int o, const Triple& x,
                               const Visit& visit) const {
    unrolled<rows * rows / orders>([&](int number) {
      const int n = o + number / rows;
      const int column = number % rows;
      const int v = virtual_order(F, column);
      if (order(v, 1) == Q) visit(n, column, in_product(subtask, n, column, arranged(x, v)));
    });
  }

  template <int Q>
  constexpr void gather(const AdjointPass& pass) {
    for (int o = 0; o < orders; ++o) {
      unrolled<points / step>([&](int turn) {
        const Triple x = point_at(first_line() + turn * step, Q);
        double* const sum = &w_[o][place(x)];
        Values w = Q == last_along ? Values() : Values(sum, stride(Q));
        for_each_term<Q>(pass.subtask, o, x, [&](int n, int column, Index at) {
          w += sign_of_term(F, n, column) * Values(pass.products.values + at);
        });
        w.store(sum, stride(Q));
      });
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

  /// Within one cube the antisymmetric form has (q,r) in both orders, and each takes half.
  [[nodiscard]] constexpr double share_of(const Subtask& subtask, int column) const {
    const bool is_twice = F == Form::antisymmetric &&
                          (column == 0 || (subtask.cubes.first_two_same && cube_[0] == cube_[1])) &&
                          (column == 2 || (subtask.cubes.last_two_same && cube_[1] == cube_[2]));
    return is_twice ? 0.5 : 1;
  }

  template <int Q>
  constexpr void scatter(const AdjointPass& pass) const {
    for (int o = 0; o < orders; ++o) {
      unrolled<points / step>([&](int turn) {
        const Triple x = point_at(first_line() + turn * step, Q);
        const Values by_w(&w_[o][place(x)], stride(Q));
        for_each_term<Q>(pass.subtask, o, x, [&](int n, int column, Index at) {
          if (pass.subtask.terms[n][column].stride == 0) return;  // All items read those zeros.
          (share_of(pass.subtask, column) * sign_of_term(F, n, column) * by_w)
              .store(pass.products.derivative + at);
        });
      });
    }
  }

  constexpr void add_to_pairs(const AdjointPass& pass, int p) const {
    constexpr int lines = (patch - 1) / step + 1;  // That a member has of one patch.
    for (int number = first_line(); number < rows * patch; number += lines * step) {
      const int n = number / patch;
      const Singles& term = singles_[n][p];
      if (!term.is_allowed) continue;
      std::array<std::array<Values, lines>, layers> sums{};
      for (int x = 0; x < side; ++x) {
        for (int line = 0; line < lines; ++line) {
          const int qr = number % patch + line * step;
          const Values by_z(&by_z_[n % orders][place(point_at(qr * side + x, p))],
                            stride(second(p)));
          for (int layer = 0; layer < layers; ++layer) {
            sums[layer][line] +=
                sign_of_term(F, n, p) * pass.orbitals.values[term.coefficients[layer] + x] * by_z;
          }
        }
      }
      for (int layer = 0; layer < layers; ++layer)
        Team::add(pass.pairs[p].derivative + term.pair[layer] + number % patch, sums[layer]);
    }
  }

  /// For each virtual of the cube and each row; and in one more row, for its ε.
  constexpr void add_to_orbitals(const AdjointPass& pass) const {
    double* const table = pass.orbitals.derivative;
    for (int number = first_line(); number < 3 * (rows + 1) * side; number += step) {
      const int x = number % side;
      const int p = number / side % 3;
      const int n = number / side / 3;
      const Triple strides{stride(p), stride(second(p)), stride(third(p))};
      const auto line = [&](const Cube& cube, int qr) {
        return Values(&cube[x * strides[0] + qr % side * strides[1] + qr / side * strides[2]],
                      strides[0]);
      };
      std::array<Values, layers> sums{};
      if (n == rows) {
        for (int qr = 0; qr < patch; ++qr) {
          sums[0] += line(by_eps_, qr);
          if (p == 0) sums[1] += Values(&energy_[qr * side + x]);
        }
        Team::add(table + pass.table.eps_p(virtuals_[p] + x), std::array{sums[0]});
        Team::add(table + pass.table.eps_h(orbitals_[p]), std::array{Line<double>(-sums[0].sum())});
        if (p == 0) Team::add(pass.energy, std::array{Line<double>(sums[1].sum())});
      } else if (const Singles& term = singles_[n][p]; term.is_allowed) {
        for (int r = 0; r < side; ++r) {
          unrolled<side>([&](int q) {
            const Values by_z = line(by_z_[n % orders], r * side + q);
            for (int layer = 0; layer < layers; ++layer)
              sums[layer] += by_z * pass.pairs[p].values[term.pair[layer] + r * side + q];
          });
        }
        for (int layer = 0; layer < layers; ++layer)
          Team::add(table + term.coefficients[layer] + x,
                    std::array{sign_of_term(F, n, p) * sums[layer]});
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
