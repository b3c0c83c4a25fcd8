#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/orbitals.hpp"
#include "backend/subtask.hpp"
#include "base/unrolled.hpp"
#include "passes/packet.hpp"

// The energy pass of a fragment, whose local orbitals couple all values of an occupied index. So
// each subtask only keeps its W, and once a task has all of that, each strip sums its share.
// docs/method.md has the equations. Everything is constexpr, as CPUs and GPUs both run it.
namespace tercet {

/// A task's W, as a whole cube of virtuals for each (i,j,k), with a fastest. The antisymmetric form
/// has only i > j.
template <Form F, int Granule, class Element>
struct KeptW {
  Element* first;
  Index no;

  [[nodiscard]] constexpr Element* at(Index cube, const Triple& ijk) const {
    const auto [i, j, k] = ijk;
    const Index pairs = F == Form::closed_shell ? no * no : no * (no - 1) / 2;
    const Index ij = F == Form::closed_shell ? i * no + j : i * (i - 1) / 2 + j;
    return first + ((cube * pairs + ij) * no + k) * Granule * Granule * Granule;
  }

  /// Calls `keep(place, sign)` for each copy of a subtask's W. A closed shell's is that of row `n`.
  template <class Keep>
  constexpr void for_each_place(std::uint32_t cube, const Triple& ijk, int n, Keep keep) const {
    if constexpr (F == Form::closed_shell) {
      keep(at(cube, arranged(ijk, n)), 1);
    } else {
      for (int turn = 0; turn < 3; ++turn) {
        const auto [i, j, k] = arranged(ijk, turn);
        keep(at(cube, i > j ? Triple{i, j, k} : Triple{j, i, k}), i > j ? 1 : -1);
      }
    }
  }
};

/// What the sums over one strip read. GPU kernels take it by value.
template <class Element>
struct FragmentPass {
  Subtask strip;
  OrbitalTable table;
  int terms;  ///< Of Z − W: those of the table, or none.
  int locals;
  std::byte* pool;
  Element* kept;
  const RealOf<Element>* orbitals;

  [[nodiscard]] constexpr std::uint32_t pairs() const {
    return strip.occupied.count() / strip.occupied.extent[2];
  }

  /// Calls `run<F, Width>()`, for the form and for the local orbitals that are taken together.
  template <class Run>
  void dispatch(Form form, Run run) const {
    const auto in_form = [&]<Form F>() {
      locals == 1 ? run.template operator()<F, 1>() : run.template operator()<F, locals_at_once>();
    };
    form == Form::closed_shell ? in_form.template operator()<Form::closed_shell>()
                               : in_form.template operator()<Form::antisymmetric>();
  }
};

/// The share of one pair (i,j) at some points of a cube, which lie side by side along a. `Lanes`
/// has their `count`, the `granule`, `for_each(visit)` and `inverse_root(x)`.
template <Form F, int Width, class Lanes, class Element>
class PairShare {
  using Real = RealOf<Element>;

 public:
  constexpr PairShare(const FragmentPass<Element>& pass, std::uint32_t cube, const Triple& point,
                      std::uint32_t pair)
      : pass_(pass),
        number_(cube),
        cube_(strip_.cubes.at(cube)),
        point_(point),
        first_(strip_.among_all(strip_.orbitals_at<F>(pair * strip_.occupied.extent[2]))) {}

  constexpr void add_to(double& energy, double& gross) const {
    const double weight =
        strip_.cubes.orders(cube_) * (first_[0] == first_[1] ? 1 : 2) * (1.0 / 36);
    for (int first = 0; first < pass_.locals; first += Width) {
      const auto part_of_d = [](Real gap) {
        return F == Form::closed_shell ? Lanes::inverse_root(gap) : 1 / gap;
      };
      Projected z{};
      project(z, first, part_of_d, kept_w());
      Projected w{};
      if constexpr (F == Form::closed_shell) {
        w = z;
      } else {
        project(
            w, first, [](Real /*gap*/) { return Real{1}; }, kept_w());
      }
      for (int term = 0; term < pass_.terms; ++term) project(z, first, part_of_d, singles(term));
      energy -= weight * contracted<rows>(w, z);
      if constexpr (has_gross<F, Real>) {
        const Real diagonal = contracted<1>(w, z);
        gross += weight * (diagonal < 0 ? -diagonal : diagonal);
      }
    }
  }

 private:
  static constexpr int side = Lanes::granule;
  static constexpr int rows = F == Form::closed_shell ? 6 : 1;
  /// By the order of (i,j,K), the local orbital K, and the lane.
  using Projected = std::array<std::array<std::array<Real, Lanes::count>, Width>, rows>;

  /// Elements along k. To find each one's place anew would take a GPU longer than to read it.
  template <class T>
  struct Line {
    const T* first;
    Index step;

    /// In bytes and in 32 bits, which makes the address one instruction.
    [[nodiscard]] constexpr Real at(std::uint32_t k, int lane) const {
      const void* place = static_cast<const std::byte*>(static_cast<const void*>(first)) +
                          std::uint64_t{k} * static_cast<std::uint32_t>(step * sizeof(T));
      return static_cast<Real>(static_cast<const T*>(place)[lane]);
    }
  };
  static constexpr Triple next_k() { return {0, 0, 1}; }

  [[nodiscard]] constexpr int virtual_at(int p) const {
    return strip_.first_virtual[p] + cube_[p] * side + point_[p];
  }

  /// W as a function of k, counted in the strip, of the order of ijk, and of the lane.
  [[nodiscard]] constexpr auto kept_w() const {
    const KeptW<F, side, Element> kept{pass_.kept, pass_.table.no};
    const int point = (point_[2] * side + point_[1]) * side + point_[0];
    std::array<Line<Element>, rows> lines{};
    unrolled<rows>([&](int n) {
      lines[n] = {kept.at(number_, arranged(first_, n)) + point,
                  kept.at(0, arranged(next_k(), n)) - kept.first};
    });
    return [lines](int k, int n, int lane) { return lines[n].at(k, lane); };
  }

  /// One part of Z − W, likewise.
  [[nodiscard]] constexpr auto singles(int term) const {
    constexpr int count = 3 * order_count(F);
    std::array<Line<Real>, count> t1{};
    std::array<Line<Element>, count> pair{};
    unrolled<count>([&](int number) {
      const int p = number % 3;
      const Triple places = singles_places(F, number / 3, p);
      const auto in_t1 = [&](const Triple& ijk) {
        return pass_.table.coefficient(0, term, 0, ijk[places[0]]);
      };
      const auto in_pair = [&](const Triple& cube, const Triple& ijk, int part) {
        return strip_.pair_patch<side>(cube, number / 3, p, ijk[places[1]], ijk[places[2]], part);
      };
      const bool t1_has_k = places[0] == 2;
      t1[number] = {pass_.orbitals + in_t1(first_) + virtual_at(p),
                    t1_has_k ? in_t1(next_k()) - in_t1({}) : 0};
      pair[number] = {static_cast<Element*>(static_cast<void*>(pass_.pool + strip_.pair[p])) +
                          in_pair(cube_, first_, term) +
                          (point_[p == 2 ? 1 : 2] * side + point_[p == 0 ? 1 : 0]),
                      t1_has_k ? 0 : in_pair({}, next_k(), 0) - in_pair({}, {}, 0)};
    });
    return [t1, pair](int k, int n, int lane) {
      Real sum = 0;
      unrolled<count / rows>([&](int of_row) {
        const int number = 3 * n + of_row;
        const int p = number % 3;
        sum += static_cast<Real>(sign_of_term(F, number / 3, p)) *
               t1[number].at(k, p == 0 ? lane : 0) * pair[number].at(k, p == 0 ? 0 : lane);
      });
      return sum;
    };
  }

  /// Adds Σ_k u[k,K] factor(−D) value(k), for the local orbitals from `first` on.
  template <class Factor, class Value>
  constexpr void project(Projected& sums, int first, Factor factor, Value value) const {
    const OrbitalTable& table = pass_.table;
    const Real* small = pass_.orbitals;
    const Real* eps_a = small + table.eps_p(virtual_at(0));
    const Real rest = small[table.eps_p(virtual_at(1))] + small[table.eps_p(virtual_at(2))] -
                      small[table.eps_h(first_[0])] - small[table.eps_h(first_[1])];
    const int end = first_[2] + strip_.occupied.extent[2];
    for (int k = first_[2]; k < end; ++k) {
      if (F == Form::antisymmetric && (k == first_[0] || k == first_[1])) continue;
      Lanes::for_each([&](int lane) {
        const Real scale = factor(eps_a[lane] + (rest - small[table.eps_h(k)]));
        unrolled<rows>([&](int n) {
          const Real x = value(k - first_[2], n, lane);
          unrolled<Width>([&](int local) {
            sums[n][local][lane] += scale * small[table.local(k, first + local)] * x;
          });
        });
      });
    }
  }

  /// The sum of w times the first orders of z, each with its weight.
  template <int Orders>
  static constexpr Real contracted(const Projected& w, const Projected& z) {
    std::array<Real, Lanes::count> sums{};
    Lanes::for_each([&](int lane) {
      unrolled<rows * Width>([&](int number) {
        const int n = number / Width;
        Real adapted = 0;
        unrolled<Orders>([&](int o) {
          constexpr std::array<Real, 6> weights{F == Form::closed_shell ? 8 : 1, 2, 2, -5, -2, -5};
          adapted += weights[o] * z[compose(o, n)][number % Width][lane];
        });
        sums[lane] += w[n][number % Width][lane] * adapted;
      });
    });
    Real sum = 0;
    for (const Real each : sums) sum += each;
    return sum;
  }

  const FragmentPass<Element>& pass_;
  const Subtask& strip_ = pass_.strip;
  std::uint32_t number_;
  Triple cube_;
  Triple point_;
  Triple first_;  ///< i, j and the strip's first k.
};

}  // namespace tercet
