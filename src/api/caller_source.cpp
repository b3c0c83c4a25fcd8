#include "api/caller_source.hpp"

#include <algorithm>

#include "api/offers.hpp"

namespace tercet {
namespace {

Reference reference_of(const Offers& offers, bool spin_orbitals) {
  // Spin blocks have the highest numbers.
  if (offers.empty() || spins_of(offers.rbegin()->first) == Spins::none) {
    return spin_orbitals ? Reference::spin_orbital : Reference::restricted;
  }
  const std::string& block = offers.rbegin()->second.info.name;
  for (const auto& [tensor, offer] : offers) {
    if (spins_of(tensor) != Spins::none || spec_of(tensor).blocks == SpinBlocks::shared) continue;
    throw InputError(fmt::format(
        "{} has no spin, but {} is a spin block: give all tensors as spin blocks, or none",
        offer.info.name, block));
  }
  if (spin_orbitals) throw InputError(block + " is a spin block, but spin_orbitals is set");
  return Reference::unrestricted;
}

Index first_length(const Offer& offer, Index least, Index most) {
  const Index length = offer.shape.front();
  if (length < least || length > most) {
    throw InputError(fmt::format("{} has the length {}; expected {} to {}", offer.info.name, length,
                                 least, most));
  }
  return length;
}

/// The orbital energies give the counts. A spin whose energies are left out has no such orbitals.
Sizes count_orbitals(const Offers& offers, Reference reference) {
  const auto count = [&](Tensor role, std::size_t set, Index most) -> Index {
    const std::vector<Tensor> blocks = blocks_of(role, reference);
    if (set >= blocks.size()) return 0;
    if (offers.contains(blocks[set])) return first_length(offers.at(blocks[set]), 0, most);
    if (reference == Reference::unrestricted) return 0;
    throw InputError(tensor_name(role) + " is missing: every run needs eps_h and eps_p");
  };
  const Sizes sizes{.no = count(Tensor::eps_h, 0, max_occupied),
                    .nv = count(Tensor::eps_p, 0, max_virtual),
                    .reference = reference,
                    .no_beta = count(Tensor::eps_h, 1, max_occupied),
                    .nv_beta = count(Tensor::eps_p, 1, max_virtual)};
  check_limits(sizes, "the orbital energies");
  return sizes;
}

/// Drops what the run will not read. A block without elements may be left out beside the others.
void keep_what_is_used(Offers& offers, const Sizes& sizes, const Needs& needs) {
  std::erase_if(offers, [&](const auto& offer) { return !needs.may_read(offer.first); });
  const auto go_together = [&](std::span<const Tensor> roles, std::string_view reason) {
    const std::vector<Tensor> all = blocks_of(roles, sizes.reference);
    if (std::ranges::none_of(all, [&](Tensor tensor) { return offers.contains(tensor); })) return;
    for (const Tensor tensor : all) {
      if (is_empty(tensor, sizes)) offers.try_emplace(tensor, Offer{{tensor_name(tensor)}, {}, {}});
      if (offers.contains(tensor)) continue;
      throw InputError(fmt::format("{} is missing: {}", tensor_name(tensor), reason));
    }
  };
  go_together(std::array{Tensor::j_hhhp, Tensor::j_ppph}, "the (cT) intermediates go together");
  go_together(needs.roles, needs.requires_role(Tensor::j_ppph)
                               ? "(cT) needs t1, t2, and its intermediates or a vertex"
                               : "the method needs it");
  go_together(std::array{Tensor::group, Tensor::labels_h, Tensor::labels_p},
              "group, labels_h and labels_p go together");
  go_together(std::array{Tensor::vertex}, "each spin has a vertex of its own");
  for (const Tensor tensor : blocks_of(stored_integrals, sizes.reference)) {
    if (is_empty(tensor, sizes)) offers.try_emplace(tensor, Offer{{tensor_name(tensor)}, {}, {}});
  }
}

/// Takes the length and the kind of the vertex from the first one that is given.
void note_vertex(Offers& offers, bool half_grid, Sizes& sizes) {
  const std::vector<Tensor> vertices = blocks_of(Tensor::vertex, sizes.reference);
  if (!offers.contains(vertices.front())) return;
  const bool is_first_left_out = offers.at(vertices.front()).shape.empty();
  const Offer& given = offers.at(is_first_left_out ? vertices.back() : vertices.front());
  Offer& other = offers.at(is_first_left_out ? vertices.front() : vertices.back());
  sizes.naux = first_length(given, 1, max_auxiliary);
  sizes.half_grid = half_grid || !given.info.is_complex;
  if (other.shape.empty()) other.info.is_complex = given.info.is_complex;
  if (other.info.is_complex == given.info.is_complex) return;
  throw InputError("one of vertex_a and vertex_b is complex; expected both or neither");
}

/// "eps_h_a has 4 orbitals and eps_p_a has 13", for the energies that set a tensor's shape.
std::string counts_text(const Offers& offers, Tensor tensor, const Sizes& sizes) {
  std::vector<std::string> counts;
  for (const Tensor eps : blocks_of(std::array{Tensor::eps_h, Tensor::eps_p}, sizes.reference)) {
    if (suffix_of(spins_of(tensor)).find(suffix_of(spins_of(eps))) == std::string_view::npos)
      continue;
    counts.push_back(offers.at(eps).shape.empty()
                         ? tensor_name(eps) + " is missing"
                         : fmt::format("{} has {}{}", tensor_name(eps), extents(eps, sizes)[0],
                                       counts.empty() ? " orbitals" : ""));
  }
  return fmt::format("{}", fmt::join(counts, " and "));
}

void check_offer(const Offers& offers, Tensor tensor, const Sizes& sizes) {
  const auto& [info, found, read, read_on] = offers.at(tensor);
  if (info.is_complex && is_always_real(tensor)) {
    throw InputError(
        fmt::format("{} is complex; {} are real", info.name, spec_of(tensor).description));
  }
  if (is_packed(tensor, found)) {
    if (info.row_major)
      throw InputError(info.name + " is row-major, but packed blocks are column-major");
    if (offers.contains(Tensor::group) || is_empty(tensor, sizes)) return;
    throw InputError(
        fmt::format("{} has the shape {}, but its indices are {}; only with a group and labels can "
                    "it be packed",
                    info.name, bracketed(found), bracketed(spec_of(tensor).indices)));
  }
  const Axes all = extents(tensor, sizes);
  const Shape expected(all.begin(), all.begin() + std::ssize(found));
  if (found == expected) return;
  throw InputError(fmt::format("{} has the shape {}; expected {} = {}, as {}", info.name,
                               bracketed(found), bracketed(spec_of(tensor).indices),
                               bracketed(expected), counts_text(offers, tensor, sizes)));
}

class CallerSource final : public Source {
 public:
  CallerSource(const Input& input, const Needs& needs)
      : calculation_(input.calculation),
        offers_(given_tensors(input)),
        sizes_(count_orbitals(offers_, reference_of(offers_, input.spin_orbitals))) {
    keep_what_is_used(offers_, sizes_, needs.given([&](Tensor x) { return offers_.contains(x); }));
    for (const auto& [name, room] : input.outputs) add_room(name, room, needs);
    note_vertex(offers_, input.half_grid, sizes_);
    if (offers_.contains(Tensor::group)) {
      sizes_.factors = first_length(offers_.at(Tensor::group), 0, max_labels);
    }
    for (auto& [tensor, offer] : offers_) {
      check_offer(offers_, tensor, sizes_);
      if (is_packed(tensor, offer.shape)) offer.info.packed_length = offer.shape.front();
    }
  }

  [[nodiscard]] Sizes sizes() const override { return sizes_; }
  [[nodiscard]] Calculation calculation() const override { return calculation_; }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!offers_.contains(tensor)) return std::nullopt;
    return offers_.at(tensor).info;
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (box.size() > 0) offers_.at(tensor).read(box, values);
  }

  void read_on(Device& device, Tensor tensor, const Box& box, double* values) override {
    const Offer& offer = offers_.at(tensor);
    if (box.size() == 0 || (offer.info.on_device && offer.read_on(device, box, values))) return;
    Source::read_on(device, tensor, box, values);
  }

  [[nodiscard]] std::span<double> room_for(Tensor tensor) const override {
    return rooms_.contains(tensor) ? rooms_.at(tensor) : std::span<double>();
  }

 private:
  void add_room(const std::string& name, const OutputTensor& room, const Needs& needs) {
    const std::vector results = blocks_of(needs.results, sizes_.reference);
    const auto found = std::ranges::find(results, name, tensor_name);
    if (found == results.end()) {
      throw InputError(name +
                       " is no output of this run; solve_ccsd gives t1 and t2, solve_lambda l1 and "
                       "l2, and derivatives d_fock and d_vertex, in spin blocks if the input is");
    }
    const Tensor tensor = *found;
    if (room.doubles < (is_empty(tensor, sizes_) ? 0 : 1) ||
        (room.doubles > 0 && room.data == nullptr))
      throw InputError("the output " + name + " has no room");
    rooms_[tensor] = {room.data, static_cast<std::size_t>(room.doubles)};
  }

  std::map<Tensor, std::span<double>> rooms_;
  Calculation calculation_;
  Offers offers_;
  Sizes sizes_;
};

}  // namespace

std::unique_ptr<Source> open_input(const Input& input, const Needs& needs) {
  return std::make_unique<CallerSource>(input, needs);
}

}  // namespace tercet
