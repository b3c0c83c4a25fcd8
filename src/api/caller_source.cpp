#include "api/caller_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <new>
#include <type_traits>
#include <utility>

#include "backend/gpu_array.hpp"
#include "input/box_walk.hpp"
#include "input/shape.hpp"

namespace tercet {
namespace {

/// One of the caller's tensors, with its type forgotten.
struct Offer {
  TensorInfo info;
  Shape shape;  ///< Empty for a tensor without elements that was left out.
  std::function<void(const Box&, std::span<double>)> read;
};
using Offers = std::map<Tensor, Offer>;

/// The tensors that `Input` has a member for.
constexpr std::array<std::pair<Tensor, InputTensor Input::*>, 11> members{
    {{Tensor::eps_h, &Input::eps_h},
     {Tensor::eps_p, &Input::eps_p},
     {Tensor::t1, &Input::t1},
     {Tensor::t2, &Input::t2},
     {Tensor::v_pphh, &Input::v_pphh},
     {Tensor::v_hhhp, &Input::v_hhhp},
     {Tensor::v_ppph, &Input::v_ppph},
     {Tensor::j_hhhp, &Input::j_hhhp},
     {Tensor::j_ppph, &Input::j_ppph},
     {Tensor::fock_ph, &Input::fock_ph},
     {Tensor::vertex, &Input::vertex}}};

template <class List>
std::string bracketed(const List& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

template <class Scalar>
void gather_from_host(const void* first, const Axes& extent, const Axes& stride, void* out) {
  const Index rows = extent[1] * extent[2] * extent[3];
#pragma omp parallel for if (rows * extent[0] > worth_threads)
  for (Index row = 0; row < rows; ++row) {
    const Scalar* from = static_cast<const Scalar*>(first) +
                         offset_of(nth_element_of({{}, extent}, false, row * extent[0]), stride);
    Scalar* to = static_cast<Scalar*>(out) + row * extent[0];
    for (Index n = 0; n < extent[0]; ++n) to[n] = from[n * stride[0]];
  }
}

/// Whether the array is read faster with its last index innermost.
bool leans_row_major(const Shape& shape, const Shape& strides) {
  Shape steps;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (shape[axis] > 1) steps.push_back(std::abs(strides[axis]));
  }
  return !steps.empty() && steps.back() < steps.front();
}

template <class Scalar>
void read_array(const Array<Scalar>& array, bool row_major, const Gather& gather, const Box& box,
                std::span<double> values) {
  Axes stride{};
  Index dense = 1;
  const Scalar* first = array.data;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    stride[axis] = array.strides.empty() ? dense : array.strides[axis];
    dense *= array.shape[axis];
    first += box.begin[axis] * stride[axis];
  }
  Axes extent = box.extent;
  if (row_major) {
    const auto dimensions = std::ssize(array.shape);
    std::reverse(extent.begin(), extent.begin() + dimensions);
    std::reverse(stride.begin(), stride.begin() + dimensions);
  }
  if constexpr (std::is_integral_v<Scalar>) {
    std::vector<Scalar> whole_numbers(box.size());
    gather(first, extent, stride, whole_numbers.data());
    std::ranges::copy(whole_numbers, values.begin());
  } else {
    gather(first, extent, stride, values.data());
  }
}

template <class Scalar>
Offer make_offer(const std::string& name, const Array<Scalar>& array) {
  if (array.data == nullptr && std::ranges::count(array.shape, 0) == 0) {
    throw InputError(name + " has a null pointer for its data");
  }
  if (!array.strides.empty() && array.strides.size() != array.shape.size()) {
    throw InputError(fmt::format("{} has the shape {} but the strides {}", name,
                                 bracketed(array.shape), bracketed(array.strides)));
  }
  const bool row_major = leans_row_major(array.shape, array.strides);
  Gather gather = gather_from_gpu(array.data, sizeof(Scalar));
  if (!gather) gather = gather_from_host<Scalar>;
  return {{name, !std::is_arithmetic_v<Scalar>, row_major},
          array.shape,
          [&array, row_major, gather](const Box& box, std::span<double> values) {
            read_array(array, row_major, gather, box, values);
          }};
}

template <class Scalar>
Offer make_offer(const std::string& name, const Callback<Scalar>& callback) {
  if (!callback.fill) throw InputError(name + " has an empty callback");
  return {{name, !std::is_same_v<Scalar, double>, callback.row_major},
          callback.shape,
          [&callback, name](const Box& box, std::span<double> values) {
            // An element that the callback skips is then refused, as every NaN is.
            std::ranges::fill(values, std::numeric_limits<double>::quiet_NaN());
            try {
              callback.fill({box.begin, box.extent}, reinterpret_cast<Scalar*>(values.data()));
            } catch (const std::bad_alloc&) {
              throw;
            } catch (const std::exception& error) {
              throw InputError(fmt::format("the callback for {} failed: {}", name, error.what()));
            }
          }};
}

void add_offer(Offers& offers, Tensor tensor, const InputTensor& input) {
  const std::string name = tensor_name(tensor);
  const auto add = [&]<class Given>(const Given& given) {
    if constexpr (!std::is_same_v<Given, std::monostate>) {
      if (given.shape.size() != index_count(tensor) && !is_packed(tensor, given.shape)) {
        throw InputError(fmt::format("{} has the shape {}, but its indices are {}", name,
                                     bracketed(given.shape), bracketed(spec_of(tensor).indices)));
      }
      if (offers.emplace(tensor, make_offer(name, given)).second) return;
      throw InputError(name + " is given twice: as a member of the input, and by its name");
    }
  };
  std::visit(add, input);
}

Offers given_tensors(const Input& input) {
  Offers offers;
  for (const auto& [tensor, member] : members) add_offer(offers, tensor, input.*member);
  for (const auto& [name, given] : input.named) add_offer(offers, tensor_called(name), given);
  return offers;
}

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
    throw InputError(tensor_name(role) + " is missing: every run needs eps_h, eps_p, t1 and t2");
  };
  const Sizes sizes{.no = count(Tensor::eps_h, 0, max_occupied),
                    .nv = count(Tensor::eps_p, 0, max_virtual),
                    .reference = reference,
                    .no_beta = count(Tensor::eps_h, 1, max_occupied),
                    .nv_beta = count(Tensor::eps_p, 1, max_virtual)};
  check_limits(sizes, "the orbital energies");
  return sizes;
}

void keep_what_is_used(Offers& offers, const Sizes& sizes, const Options& options) {
  using Roles = std::span<const Tensor>;
  const auto is_missing = [&](Tensor tensor) {
    return !offers.contains(tensor) && !is_empty(tensor, sizes);
  };
  const auto require = [&](Roles roles, std::string_view reason) {
    for (const Tensor tensor : blocks_of(roles, sizes.reference)) {
      if (is_missing(tensor))
        throw InputError(fmt::format("{} is missing: {}", tensor_name(tensor), reason));
      offers.try_emplace(tensor, Offer{{tensor_name(tensor)}, {}, {}});
    }
  };
  const auto has_any = [&](Roles roles) {
    return std::ranges::any_of(blocks_of(roles, sizes.reference),
                               [&](Tensor tensor) { return offers.contains(tensor); });
  };
  const auto drop = [&](Roles roles) {
    std::erase_if(offers, [&](const auto& offer) {
      return std::ranges::count(roles, role_of(offer.first)) > 0;
    });
  };

  require(std::array{Tensor::eps_h, Tensor::eps_p, Tensor::t1, Tensor::t2},
          "every run needs eps_h, eps_p, t1 and t2");
  constexpr std::array labels{Tensor::group, Tensor::labels_h, Tensor::labels_p};
  if (has_any(labels)) require(labels, "group, labels_h and labels_p go together");

  constexpr std::array intermediates{Tensor::j_hhhp, Tensor::j_ppph};
  if (options.ct) {
    check_has_ct(sizes.reference);
    require(intermediates, "(cT) needs j_hhhp and j_ppph");
  } else {
    drop(intermediates);
  }

  constexpr std::array lambda{Tensor::l1, Tensor::l2};
  if (options.method == Correction::lambda) {
    require(lambda, "the method lambda needs l1 and l2");
  } else {
    drop(lambda);
  }

  constexpr std::array vertex{Tensor::vertex};
  if (options.integrals == Integrals::stored) drop(vertex);
  if (has_any(vertex)) {
    require(vertex, "each spin has a vertex of its own");
  } else if (options.integrals == Integrals::vertex) {
    throw InputError("vertex is missing: the option integrals asks for it");
  }
  if (options.integrals == Integrals::vertex ||
      (has_any(vertex) &&
       std::ranges::any_of(blocks_of(stored_integrals, sizes.reference), is_missing))) {
    return drop(stored_integrals);
  }
  require(stored_integrals, options.integrals == Integrals::stored
                                ? "the option integrals asks for stored ones"
                                : "give v_pphh, v_hhhp and v_ppph, or the vertex");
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
  const auto& [info, found, read] = offers.at(tensor);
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
  CallerSource(const Input& input, const Options& options)
      : offers_(given_tensors(input)),
        sizes_(count_orbitals(offers_, reference_of(offers_, input.spin_orbitals))) {
    keep_what_is_used(offers_, sizes_, options);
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

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!offers_.contains(tensor)) return std::nullopt;
    return offers_.at(tensor).info;
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (box.size() > 0) offers_.at(tensor).read(box, values);
  }

 private:
  Offers offers_;
  Sizes sizes_;
};

}  // namespace

Tensor tensor_called(std::string_view name) {
  for (const Reference reference : {Reference::restricted, Reference::unrestricted}) {
    for (const Tensor tensor : tensors_of(reference)) {
      if (tensor_name(tensor) == name) return tensor;
    }
  }
  // The blocks of the tensor that was meant are the more useful list.
  const auto* const meant = std::ranges::find_if(
      tensor_specs, [&](const TensorSpec& spec) { return name.starts_with(spec.name); });
  std::vector<Tensor> known = tensors_of(Reference::restricted);
  if (meant != tensor_specs.end()) {
    known = blocks_of(meant->tensor, Reference::unrestricted);
    if (meant->blocks != SpinBlocks::shared) known.insert(known.begin(), meant->tensor);
  }
  std::vector<std::string> names(known.size());
  std::ranges::transform(known, names.begin(), tensor_name);
  throw InputError(
      fmt::format("no tensor is called '{}'; there are {}", name, fmt::join(names, ", ")));
}

std::unique_ptr<Source> open_input(const Input& input, const Options& options) {
  return std::make_unique<CallerSource>(input, options);
}

}  // namespace tercet
