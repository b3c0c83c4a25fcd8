#include "solver/planning.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet::solver {
namespace {

bool has_complex_vertex(const Source& source) {
  const std::optional<TensorInfo> info =
      source.find(blocks_of(Tensor::vertex, source.sizes().reference).front());
  if (!info) throw InputError("found no Coulomb vertex in the input to make the integrals from");
  return info->is_complex;
}

}  // namespace

Index auxiliary_length(const Source& source) {
  return source.sizes().naux * (has_complex_vertex(source) ? 2 : 1);
}

bool has_full_grid(const Source& source) {
  return has_complex_vertex(source) && !source.sizes().half_grid;
}

bool any_is_complex(const Source& source, std::initializer_list<Tensor> roles) {
  return std::ranges::any_of(blocks_of(roles, source.sizes().reference), [&](Tensor tensor) {
    const std::optional<TensorInfo> info = source.find(tensor);
    return role_of(tensor) == Tensor::vertex ? has_full_grid(source) : info && info->is_complex;
  });
}

bool has_complex_amplitudes(const Source& source) {
  using enum Tensor;
  return any_is_complex(source, {vertex, fock_hh, fock_ph, fock_pp, t1, t2, l1, l2});
}

std::shared_ptr<const theory::Indices> indices_of(const Source& source, const Labels& labels,
                                                  bool is_complex, const Machine& machine) {
  constexpr int most_labels = 32;  // The lists of blocks grow with the fourth power.
  const Sizes sizes = source.sizes();
  if (labels.group.size() > most_labels) {
    throw InputError(fmt::format(
        "the orbitals have {} labels, but CCSD and the (cT) intermediates take at most {}; turn "
        "the option symmetry off",
        labels.group.size(), most_labels));
  }
  return std::make_shared<theory::Indices>(sizes, labels,
                                           sizes.naux > 0 ? auxiliary_length(source) : 0,
                                           is_complex, blocks_per_rank * machine.ranks);
}

Planned arrange(std::shared_ptr<const theory::Indices> indices, const tensor::Program& program,
                const Machine& machine, std::string_view name) {
  Planned plan{std::move(indices), std::make_shared<tensor::Arrangement>(program, machine)};
  if (!plan.arrangement->fits && machine.profile.reaches_disk && machine.disk > 0) {
    plan = {plan.indices, std::make_shared<tensor::Arrangement>(program, machine.at_its_largest()),
            true};
  }
  if (plan.arrangement->fits) return plan;
  throw MemoryError(fmt::format(
      "not enough memory for {}: each of {} ranks needs a pool of {}, and has {}; use more ranks, "
      "or give {}",
      name, machine.ranks, size_text(plan.arrangement->least_memory), size_text(machine.memory),
      machine.profile.reaches_disk ? "a larger --memory or a --scratch folder"
                                   : "a larger --memory or --host-memory"));
}

}  // namespace tercet::solver
