// Seeded properties that hold for the true energy, whatever the reference says.
#include <algorithm>
#include <numeric>
#include <random>
#include <string_view>

#include "base/hash.hpp"
#include "engine/fixture.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

/// A letter for each index: p or h for a virtual or occupied orbital, in capitals where the tensor
/// changes with the orbital's conjugate.
std::string_view indices_of(Tensor tensor) {
  constexpr std::array<std::string_view, 10> indices{"h",    "p",    "Ph",   "PPhh", "PPhh",
                                                     "HHhp", "PPph", "HHhp", "PPph", "Ph"};
  return indices.at(static_cast<std::size_t>(tensor));
}

bool is_virtual(char index) { return index == 'p' || index == 'P'; }

/// Sizes and tiles drawn from a seed.
struct Draw {
  explicit Draw(std::uint64_t seed) : generator(seed) {
    recipe = {.no = below(3) + 2,
              .nv = below(7) + 3,
              .is_complex = true,
              .has_fock = seed % 2 == 0,
              .seed = seed};
  }
  Index below(Index n) { return static_cast<Index>(generator() % static_cast<std::uint64_t>(n)); }
  Options tiled(Options options) {
    options.tile = below(6) + 2;
    options.occupied_tile = below(4) + 1;
    return options;
  }

  std::mt19937_64 generator;
  Tensors::Recipe recipe;
};

constexpr std::array<std::uint64_t, 3> seeds{1, 2, 3};

}  // namespace

TERCET_BACKEND_CASE(the_energy_is_independent_of_tiles_and_rank_count) {
  for (const auto seed : seeds) {
    Draw draw(seed);
    Tensors tensors(draw.recipe);
    Options serial = draw.tiled(on_cpu());
    serial.ct = true;
    Communicator alone;
    check_energies(run_on_all(tensors, draw.tiled(options)),
                   energies_of(run(tensors, serial, alone, {})));
  }
}

TERCET_BACKEND_CASE(the_energy_is_independent_of_the_orbitals_phases) {
  for (const auto seed : seeds) {
    Draw draw(seed);
    Tensors tensors(draw.recipe);
    const Energy before = energies_of(run_on_all(tensors, draw.tiled(options)));
    tensors.for_each([&](Tensor tensor, const Axes& x, Complex& value) {
      const std::string_view indices = indices_of(tensor);
      for (std::size_t n = 0; n < indices.size() && indices.size() > 1; ++n) {
        const double angle =
            7 * unit_interval(mix(seed + 100 * x[n] + (is_virtual(indices[n]) ? 50 : 0)));
        value *= std::polar(1.0, indices[n] < 'a' ? -angle : angle);
      }
    });
    check_energies(run_on_all(tensors, draw.tiled(options)), before);
  }
}

TERCET_BACKEND_CASE(the_energy_is_independent_of_the_orbitals_order) {
  for (const auto seed : seeds) {
    Draw draw(seed);
    Tensors tensors(draw.recipe);
    std::array places{std::vector<Index>(draw.recipe.no), std::vector<Index>(draw.recipe.nv)};
    for (std::vector<Index>& place : places) {
      std::iota(place.begin(), place.end(), 0);
      std::shuffle(place.begin(), place.end(), draw.generator);
    }
    Tensors shuffled(draw.recipe);
    shuffled.for_each([&](Tensor tensor, Axes x, Complex& value) {
      const std::string_view indices = indices_of(tensor);
      for (std::size_t n = 0; n < indices.size(); ++n)
        x[n] = places[is_virtual(indices[n]) ? 1 : 0][x[n]];
      value = tensors.at(tensor, x[0], x[1], x[2], x[3]);
    });
    check_energies(run_on_all(shuffled, draw.tiled(options)),
                   energies_of(run_on_all(tensors, draw.tiled(options))));
  }
}

TERCET_BACKEND_CASE(two_fragments_that_do_not_interact_add_up) {
  for (const auto seed : seeds) {
    Draw draw(seed);
    const Tensors::Recipe other = Draw(seed + 2).recipe;
    Tensors first(draw.recipe);
    Tensors second(other);
    Tensors::Recipe sum = draw.recipe;
    sum.no += other.no;
    sum.nv += other.nv;
    Tensors both(sum);
    both.for_each([](Tensor, const Axes&, Complex& value) { value = 0; });
    Energy expected;
    for (Tensors* fragment : {&first, &second}) {
      expected += energies_of(run_on_all(*fragment, draw.tiled(options)));
      fragment->for_each([&](Tensor tensor, Axes x, const Complex& value) {
        const std::string_view indices = indices_of(tensor);
        for (std::size_t n = 0; n < indices.size() && fragment == &second; ++n) {
          x[n] += is_virtual(indices[n]) ? draw.recipe.nv : draw.recipe.no;
        }
        both.at(tensor, x[0], x[1], x[2], x[3]) = value;
      });
    }
    check_energies(run_on_all(both, draw.tiled(options)), expected);
  }
}
