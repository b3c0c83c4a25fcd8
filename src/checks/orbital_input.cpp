#include "checks/orbital_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
#include "checks/digest.hpp"
#include "checks/projector.hpp"
#include "checks/ranks.hpp"
#include "input/box_walk.hpp"
#include "tercet/error.hpp"

namespace tercet::checks {
namespace {

bool is_tiny(double x) { return x != 0 && std::abs(x) < 1e-100; }

/// Reads the blocks of a tensor of one or two indices into the joined layout of `Orbitals`.
std::vector<double> read_joined(Source& source, Tensor role, std::uint64_t& fingerprint,
                                std::vector<std::string>& warnings) {
  const Sizes sizes = source.sizes();
  const std::vector<Tensor> blocks = blocks_of(role, sizes.reference);
  if (role == Tensor::fock_ph &&
      std::ranges::none_of(blocks, [&](Tensor block) { return source.find(block).has_value(); })) {
    return {};
  }
  const Box joined{{}, extents(role, {sizes.no + sizes.no_beta, sizes.nv + sizes.nv_beta})};
  std::vector<double> result(joined.size() * (is_energy(role) ? 1 : 2));
  std::vector<double> buffer;
  for (const Tensor block : blocks) {
    const Box all{{}, extents(block, sizes)};
    if (all.size() == 0) continue;
    const std::optional<TensorInfo> info = source.find(block);
    if (!info && is_fock(role)) continue;
    if (!info) throw InputError("the input lacks " + tensor_description(block));
    const Parts whole = Parts::whole(block, sizes);
    const Slab slab = read_slab(source, block, *info, whole.at(0), all, buffer);
    const Digest digest = digest_of(slab, sizes);
    fingerprint += digest.fingerprint;
    // A few energies with swapped bytes may all be tiny, or tiny beside one that looks sound.
    const auto tiny = std::ranges::find_if(slab.values, is_tiny);
    const bool has_tiny = is_energy(role) && tiny != slab.values.end();
    warnings.push_back(judge_magnitude(block, *info, has_tiny ? std::abs(*tiny) : digest.largest));

    const Index corner = first_orbital(block, 0, sizes) +
                         (is_energy(role) ? 0 : first_orbital(block, 1, sizes) * joined.extent[0]);
    const Index planes = planes_of(*info);
    for (Index n = 0; n < all.size(); ++n) {
      const Axes at = nth_element_of(all, info->row_major, n);
      for (Index plane = 0; plane < planes; ++plane) {
        result.at(plane * joined.size() + corner + at[1] * joined.extent[0] + at[0]) =
            slab.values[n * planes + plane];
      }
    }
  }
  return result;
}

/// Throws if an occupied and a virtual energy of one spin are equal, and returns a warning if they
/// cross. No excitation turns a spin, so those of different spins may do either. Which spin
/// orbitals couple shows only in the integrals.
std::string check_gap(const Orbitals& orbitals, const Source& source, int set) {
  const Sizes sizes = source.sizes();
  const auto occupied = std::span(orbitals.eps_h).subspan(set * sizes.no, sizes.occupied(set));
  const auto virtuals = std::span(orbitals.eps_p).subspan(set * sizes.nv, sizes.virtuals(set));
  if (occupied.empty() || virtuals.empty()) return {};
  const std::string holes = source.find(blocks_of(Tensor::eps_h, sizes.reference)[set])->name;
  const std::string particles = source.find(blocks_of(Tensor::eps_p, sizes.reference)[set])->name;
  // Units of one folder differ in the 16th digit, so equal cannot mean bit for bit.
  constexpr double rounding = 1e-13;
  for (std::size_t i = 0; i < occupied.size(); ++i) {
    const auto equal = std::ranges::find_if(virtuals, [&](double eps) {
      return std::abs(eps - occupied[i]) <= rounding * std::abs(eps);
    });
    if (equal == virtuals.end()) continue;
    throw InputError(fmt::format(
        "occupied orbital {} of {} and virtual orbital {} of {} (counted from 0) have the same "
        "energy, {} Hartree; expected a gap between them, as (T) divides by it",
        i, holes, equal - virtuals.begin(), particles, *equal));
  }
  const double highest = std::ranges::max(occupied);
  const double lowest = std::ranges::min(virtuals);
  if (lowest > highest || sizes.reference == Reference::spin_orbital) return {};
  return fmt::format(
      "a virtual orbital ({} Hartree) lies below an occupied one ({} Hartree), so (T) may mean "
      "little; check {} and {}",
      lowest, highest, particles, holes);
}

/// The group's orders and then all labels.
std::vector<double> flattened(const Labels& labels) {
  std::vector<double> numbers(labels.group.orders().begin(), labels.group.orders().end());
  for (int set = 0; set < 2; ++set) {
    numbers.insert(numbers.end(), labels.occupied[set].begin(), labels.occupied[set].end());
    numbers.insert(numbers.end(), labels.virtuals[set].begin(), labels.virtuals[set].end());
  }
  return numbers;
}

std::string named(const Source& source, Tensor role) {
  std::vector<std::string> files;
  for (const Tensor block : blocks_of(role, source.sizes().reference)) {
    if (const auto info = source.find(block)) files.push_back(info->name);
  }
  if (files.empty()) return tensor_description(role);
  return fmt::format("{} ({})", tensor_description(role), fmt::join(files, ", "));
}

using Small = std::vector<std::pair<Tensor, std::vector<double>*>>;

/// Reads the labels, the orbital energies, the Fock block and `small`.
void read_small(Source& source, Small small, OrbitalInput& input, const Communicator& comm) {
  Orbitals& orbitals = input.orbitals;
  small.insert(small.begin(), {{Tensor::eps_h, &orbitals.eps_h}, {Tensor::eps_p, &orbitals.eps_p}});
  small.emplace_back(Tensor::fock_ph, &orbitals.fock);
  comm.together(operation, [&] {
    for (const auto& [role, values] : small) {
      auto& fingerprint = is_fock(role) ? input.fock_fingerprint : input.fingerprint;
      *values = read_joined(source, role, fingerprint, input.warnings);
    }
    input.labels = read_labels(source);
  });

  for (const auto& [role, values] : small) agree_on(*values, named(source, role), comm);
  std::vector<double> labels = flattened(input.labels);
  agree_on(labels, "the orbitals' labels", comm);
  if (input.labels.group.size() > 1) {
    std::uint64_t hash = input.labels.group.orders().size();
    for (const double number : labels) hash = mix(hash + static_cast<std::uint64_t>(number));
    input.labels_fingerprint = hash | 1U;
  }

  comm.together(operation, [&] {
    for (int set = 0; set < source.sizes().sets(); ++set) {
      input.warnings.push_back(check_gap(orbitals, source, set));
    }
    std::erase(input.warnings, "");
  });
  broadcast(input.warnings, comm);
  for (auto* fingerprint : {&input.fingerprint, &input.fock_fingerprint}) {
    comm.broadcast(std::as_writable_bytes(std::span(fingerprint, 1)), 0, operation);
  }
}

/// If the method has one. Returns its fingerprint.
std::uint64_t read_projector(Source& source, OrbitalInput& input, const Options& options,
                             const Communicator& comm) {
  if (!method_of(options).projects) return 0;
  const Orbitals& orbitals = input.orbitals;
  const std::string name = named(source, Tensor::projector);
  std::uint64_t fingerprint = 0;
  std::vector<std::string> ignored;  // Any magnitude is sound.
  comm.together(operation, [&] {
    input.projector = read_joined(source, Tensor::projector, fingerprint, ignored);
  });
  agree_on(input.projector, name, comm);
  comm.broadcast(std::as_writable_bytes(std::span(&fingerprint, 1)), 0, operation);
  comm.together(operation, [&] {
    input.orbitals.local = local_orbitals_of(input.projector, source.sizes(), name);
    if (source.sizes().reference != Reference::restricted || !options.triples ||
        orbitals.eps_h.empty() || orbitals.eps_p.empty() ||
        std::ranges::max(orbitals.eps_h) < std::ranges::min(orbitals.eps_p))
      return;
    throw InputError(
        "a virtual orbital lies below an occupied one, but a closed shell's share of (T) takes the "
        "square root of their difference");
  });
  return fingerprint;
}

}  // namespace

std::string judge_magnitude(Tensor tensor, const TensorInfo& info, double magnitude) {
  // Amplitudes of a poor reference reach a few. Energies may be in any unit, and some codes give
  // an orbital 1e14 Hartree to switch it off. Swapped bytes give exponents up to ±308.
  if (magnitude <= (is_amplitude(tensor) ? 1e3 : 1e16) &&
      !(is_energy(tensor) && is_tiny(magnitude)))
    return {};
  return fmt::format(
      "{}: found in {} a magnitude of {:.3g}, which is absurd; check the byte order (expected "
      "little-endian), the type (doubles) and the unit",
      info.name, tensor_description(tensor), magnitude);
}

OrbitalInput read_orbitals(Source& source, const Communicator& comm, const Options& options) {
  OrbitalInput input;
  input.method = &method_of(options);
  Small small{{Tensor::t1, &input.orbitals.t1}};
  if (input.method->singles != Tensor::t1)
    small.emplace_back(input.method->singles, &input.orbitals.singles);
  read_small(source, small, input, comm);
  input.fingerprint += read_projector(source, input, options, comm);
  return input;
}

OrbitalInput read_fock_matrix(Source& source, const Communicator& comm, const Options& options) {
  OrbitalInput input;
  const Small blocks{{Tensor::fock_hh, &input.fock_hh}, {Tensor::fock_pp, &input.fock_pp}};
  read_small(source, blocks, input, comm);
  read_projector(source, input, options, comm);  // The amplitudes do not depend on it.
  const Sizes sizes = source.sizes();
  for (const auto& [role, matrix] : blocks) {
    const auto& eps = role == Tensor::fock_hh ? input.orbitals.eps_h : input.orbitals.eps_p;
    for (const Tensor block : blocks_of(role, sizes.reference)) {
      const Index first = first_orbital(block, 0, sizes);
      for (Index p = first; p < first + extents(block, sizes)[0] && !source.find(block); ++p)
        (*matrix)[p * (eps.size() + 1)] = eps[p];
    }
  }
  return input;
}

bool is_hartree_fock(const Orbitals& orbitals) {
  return std::ranges::all_of(orbitals.fock,
                             [](double f) { return std::abs(f) < unconverged_fock; });
}

double t1_diagnostic(double squares, const Orbitals& orbitals) {
  return std::sqrt(squares / (2 * real(std::max<Index>(std::ssize(orbitals.eps_h), 1))));
}

}  // namespace tercet::checks
