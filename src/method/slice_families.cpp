#include "method/slice_families.hpp"

namespace tercet {
namespace {

/// Where a tensor goes if it holds all that its role stands for, as a closed shell's does.
std::vector<Use> uses_of_role(Tensor role, const Method& method) {
  constexpr Range e = Range::virtuals;
  constexpr Range l = Range::occupied;
  if (role == Tensor::v_pphh) return {{Family::pair, {0, 1, 2, 3}}};
  if (role == Tensor::vertex) {
    // ⟨bc|ek⟩ has Γ[c,k], and Γ[e,b] on a full grid or Γ[b,e] on a half.
    return {{Family::vertex, method.full_grid ? std::array{2, 1, 0, 3} : std::array{1, 2, 0, 3}, e},
            {Family::vertex, {1, 2, 0, 3}, l}};
  }
  std::vector<Use> uses;
  for (int number = 0; number < method.channels(); ++number) {
    const Channel& channel = method.channel(number);
    const Family left = left_families[number];
    const Family right = right_families[number];
    if (role == channel.hhhp) uses.push_back({left, {3, 1, 0, 2}, l, 0, {-1, 1}});  // −conj⟨ji|la⟩
    if (role == channel.ppph) uses.push_back({right, {0, 1, 3, 2}, e});
    if (role != channel.amplitudes) continue;
    uses.push_back({left, {0, 2, 3, 1}, e});
    if (!is_made(method, right)) uses.push_back({right, {0, 1, 3, 2}, l});
    const int layer = pair_layer_of(right);
    if (layer < pair_layers(method)) uses.push_back({Family::pair, {0, 1, 2, 3}, l, layer});
  }
  return uses;
}

/// Adds the image of each use under the exchange of two indices, which turns the sign.
void add_exchange(std::vector<Use>& uses, int first_axis) {
  for (const Use& use : std::vector(uses)) {
    Use& image = uses.emplace_back(use);
    for (int& axis : image.axis) axis ^= axis / 2 == first_axis / 2 ? 1 : 0;
    for (double& factor : image.factor) factor = -factor;
  }
}

}  // namespace

bool has_family(const Method& method, Family family) {
  if (family == Family::left_bra || family == Family::right_bra) return method.channels() == 2;
  return family != Family::vertex || method.from_vertex();
}

bool is_made(const Method& method, Family family) {
  for (int number = 0; number < method.channels(); ++number) {
    if (family != right_families[number]) continue;
    return method.from_vertex() && method.channel(number).ppph == Tensor::v_ppph;
  }
  return false;
}

bool is_triangular(const Method& method, Family family) {
  if (!is_of_tile_pair(family)) return false;
  return method.is_antisymmetric() || (family == Family::pair && !method.from_vertex());
}

int pair_layers(const Method& method) {
  if (is_made(method, Family::right_bra)) return 3;
  return method.has_fock || method.from_vertex() ? 2 : 1;
}

std::vector<Tensor> tensors_to_load(const Method& method) {
  // The small ones come first, so that a wrong layout is found before the long read.
  std::vector roles{Tensor::t2, Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph};
  if (method.from_vertex()) roles = {Tensor::t2, Tensor::vertex, Tensor::v_pphh, Tensor::v_hhhp};
  for (int number = 0; number < method.channels(); ++number) {
    const auto [amplitudes, hhhp, ppph] = method.channel(number);
    if (amplitudes != Tensor::t2) roles.insert(roles.begin() + 1, amplitudes);
    if (!is_integral(hhhp)) roles.push_back(hhhp);
    if (!is_integral(ppph)) roles.push_back(ppph);
  }
  std::vector<Tensor> tensors;
  for (const Tensor role : roles) {
    for (const Tensor block : blocks_of(role, method.reference)) tensors.push_back(block);
  }
  return tensors;
}

std::vector<Use> uses_of(Tensor tensor, const Method& method) {
  const Tensor role = role_of(tensor);
  std::vector<Use> uses = uses_of_role(role, method);
  if (!method.is_antisymmetric() || role == Tensor::vertex) return uses;

  // ⟨pq||rs⟩ = ⟨pq|rs⟩ − ⟨qp|rs⟩. Within one set both terms fall on the same places.
  const bool has_two_sets = set_of(tensor, 0) != set_of(tensor, 1);
  const bool is_plain =
      is_integral(tensor) && (method.reference == Reference::unrestricted || method.from_vertex());
  if (is_plain && !has_two_sets) {
    for (Use& use : uses) use.adds = true;
  }
  if (is_plain || has_two_sets) add_exchange(uses, 0);
  if (has_two_sets && spec_of(tensor).blocks == SpinBlocks::three_pairs) add_exchange(uses, 2);

  // The first set's tiles come first, so these would have B < C throughout.
  std::erase_if(uses, [&](const Use& use) {
    return is_of_tile_pair(use.family) && set_of(tensor, use.axis[0]) < set_of(tensor, use.axis[1]);
  });
  return uses;
}

}  // namespace tercet
