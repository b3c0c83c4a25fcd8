#include "tensor/arrangement.hpp"

#include <algorithm>

#include "tensor/matrices.hpp"

namespace tercet::tensor {

struct Arrangement::Tenant {
  Place* place = nullptr;
  Index bytes = 0;
  int uses = 0;
  bool is_kept = false;
  std::vector<std::pair<int, int>>
      lives;  ///< From a row up to another, counting through all tables.

  [[nodiscard]] bool meets(const Tenant& other) const {
    if (place->on_host != other.place->on_host || place->is_result != other.place->is_result)
      return false;
    for (const auto& [begin, end] : lives) {
      for (const auto& [other_begin, other_end] : other.lives) {
        if (begin < other_end && other_begin < end) return true;
      }
    }
    return is_kept || other.is_kept;
  }
};

Index panel_bytes(const Expression& value, const std::string& letters, bool is_whole) {
  Index to_make = 0;
  int planes = 1;
  for (const auto& [tensor, its_letters, is_conjugated] : value.terms) {
    planes = std::max(planes, tensor.shape().planes);
    if (tensor.definition() == nullptr) continue;
    to_make = std::max(to_make, panel_bytes(*tensor.definition(), tensor.letters(), is_whole));
  }
  if (value.terms.size() == 1) return to_make;
  const Matrices matrices(value, letters, letters[0]);
  std::array<Index, 3> sides{1, 1, 1};
  for (std::size_t n = 0; n < sides.size(); ++n) {
    for (const char letter : matrices.sides[n]) {
      const Axis& axis = matrices.axis(letter);
      sides[n] = std::min(sides[n] * (is_whole ? axis.length : axis.widest), 128 * MiB);
    }
  }
  const auto [m, n, k] = sides;
  return to_make + planes * (matrix_bytes(m, k, 8) + matrix_bytes(k, n, 8) + matrix_bytes(m, n, 8));
}

Arrangement::Arrangement(const Program& program, const Machine& machine) {
  std::vector<Tenant> tenants;  // In the order of first use, which is the same on all ranks.
  const auto tenant_of = [&](const BlockTensor& tensor) -> Tenant& {
    Place& place = places_[tensor];
    if (place.owners != nullptr) return *std::ranges::find(tenants, &place, &Tenant::place);
    place.owners =
        &owners_.try_emplace(&tensor.shape(), tensor.shape(), machine.ranks).first->second;
    return tenants.emplace_back(
        Tenant{&place, round_up(place.owners->share_bytes, pool_alignment), 0, false, {}});
  };
  for (const BlockTensor& tensor : program.kept) tenant_of(tensor).is_kept = true;
  for (const BlockTensor& tensor : program.results) {
    tenant_of(tensor).is_kept = tenant_of(tensor).place->is_result = true;
  }
  Index least_panels = KiB;  // They are also the way in for input.
  Index useful_panels = 0;
  const auto leave_panels = [&](const Expression& value, const std::string& letters) {
    least_panels = std::max(least_panels, panel_bytes(value, letters));
    useful_panels = std::max(useful_panels, panel_bytes(value, letters, true));
  };
  for (const BlockTensor& tensor : program.read)
    leave_panels(*tensor.definition(), tensor.letters());
  int row = 0;
  for (const Table& table : program.tables) {
    const int end = row + narrow(std::ssize(table));
    std::map<BlockTensor, std::pair<int, int>> lives;
    for (const auto& [result, write, value, is_low] : table) {
      leave_panels(value, result.letters);
      const auto use = [&](const BlockTensor& tensor, int until) {
        ++tenant_of(tensor).uses;
        lives.insert({tensor, {row, 0}}).first->second.second = until;
      };
      for (const BlockTensor& tensor : value.operands()) use(tensor, row + 1);
      use(result.tensor, end);
      ++row;
    }
    for (const auto& [tensor, life] : lives) tenant_of(tensor).lives.push_back(life);
  }
  Index slot = 0;
  for (const auto& [shape, owners] : owners_) {
    slot = std::max(slot, round_up(shape->largest_block_bytes(), pool_alignment));
  }
  std::ranges::stable_sort(tenants, std::greater{}, &Tenant::bytes);

  // Products need panels of some size to run at speed, which is worth a few tensors on the host.
  const Index least_slots = machine.ranks > 1 ? 2 * slot : 0;
  const Index least = least_panels + least_slots;
  const Index copies = machine.ranks > 1 ? 2 : 1;
  const Index ample =
      std::max(least, copies * std::min(useful_panels, machine.profile.panel_bytes));
  const Index wanted = std::clamp(machine.memory / 8, least, ample);
  std::vector<const Tenant*> coldest;
  for (const Tenant& tenant : tenants) coldest.push_back(&tenant);
  std::ranges::stable_sort(coldest, {},
                           [](const Tenant* x) { return real(x->uses) / real(x->bytes + 1); });
  lay_out(tenants);
  for (const Tenant* tenant : coldest) {
    // Results stay on, and must leave the pool to whatever comes next.
    const bool crowds = tenant->place->is_result && tenant->bytes > machine.memory / 4;
    if (working.pool + results.pool + wanted <= machine.memory && !crowds) continue;
    tenant->place->on_host = true;
    lay_out(tenants);
    if (working.host + results.host <= machine.host_tier()) continue;
    tenant->place->on_host = false;
    lay_out(tenants);
  }

  least_memory = working.pool + results.pool + least;
  fits = least_memory <= machine.memory;
  is_roomy = working.host == 0 && working.pool + results.pool + wanted <= machine.memory;
  const Index spare = std::clamp<Index>(machine.memory - least_memory, 0, ample - least);
  const Index each = spare / copies / pool_alignment * pool_alignment;
  panels = {working.pool, least_panels + each};
  slots = {panels.offset + panels.bytes, least_slots + (copies - 1) * each};
  working.pool = slots.offset + slots.bytes;

  if (machine.ranks == 1 || !fits) return;
  // A shorter message takes about as long: 10 µs at 25 GB/s. With few slots, most of a parcel would
  // be thrown out unused.
  const Index parcel_bytes = std::min(256 * KiB, slots.bytes / 32);
  for (auto& [shape, owners] : owners_) owners.bundle(*shape, parcel_bytes);
}

/// The largest first, each in the lowest gap among those that it meets.
void Arrangement::lay_out(std::span<const Tenant> tenants) {
  working = results = {};
  for (std::size_t n = 0; n < tenants.size(); ++n) {
    const Tenant& tenant = tenants[n];
    std::vector<std::pair<Index, Index>> taken;
    for (const Tenant& other : tenants.first(n)) {
      if (tenant.meets(other)) taken.emplace_back(other.place->offset, other.bytes);
    }
    std::ranges::sort(taken);
    Index& offset = tenant.place->offset = 0;
    for (const auto& [begin, bytes] : taken) {
      if (begin < offset + tenant.bytes) offset = std::max(offset, begin + bytes);
    }
    Bytes& bytes = tenant.place->is_result ? results : working;
    Index& end = tenant.place->on_host ? bytes.host : bytes.pool;
    end = std::max(end, offset + tenant.bytes);
  }
}

}  // namespace tercet::tensor
