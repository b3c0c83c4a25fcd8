#include "input/synthetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/hash.hpp"
#include "base/vector_clones.hpp"
#include "input/box_walk.hpp"
#include "input/parts.hpp"
#include "input/random_elements.hpp"
#include "input/shape.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

using namespace random_elements;

/// `element` comes by value, so that the stores cannot alias it.
template <class Element>
TERCET_VECTOR_CLONES void fill_row(Element element, Axes at, Index step, Index length,
                                   bool is_complex, double* out) {
  if (is_complex) {
    for (Index n = 0; n < length; ++n) {
      const Complex value = element(at[0] + n * step, at[1], at[2], at[3]);
      out[2 * n] = value.real();
      out[2 * n + 1] = value.imag();
    }
  } else {
    for (Index n = 0; n < length; ++n) {
      out[n] = element(at[0] + n * step, at[1], at[2], at[3]).real();
    }
  }
}

/// Fills a column-major box with `element(p, q, s, r)`, or with its real part.
template <class Element>
void fill_box(const Box& box, bool is_complex, double* values, const Element& element) {
  const Index length = box.extent[0];
  const Index rows = box.size() / length;
#pragma omp parallel for if (box.size() > worth_threads)
  for (Index row = 0; row < rows; ++row) {
    fill_row(element, nth_element_of(box, false, row * length), 1, length, is_complex,
             values + row * length * (is_complex ? 2 : 1));
  }
}

/// Likewise for a stretch of a packed tensor, whose orbitals of one label lie `step` apart.
template <class Element>
void fill_packed(const Parts& parts, Index step, const Box& stretch, bool is_complex,
                 double* values, const Element& element) {
  const Index end = stretch.begin[0] + stretch.extent[0];
  for (Index next = stretch.begin[0]; next < end;) {
    const Part part = parts.at(parts.number_at(next));
    const Box block{{}, lengths_of(part.indices)};
    const Index length = block.extent[0];
    const Index first = next - part.offset;
    const Index last = std::min(block.size(), end - part.offset);
    const Index end_row = ceil_div(last, length);
#pragma omp parallel for if (last - first > worth_threads)
    for (Index row = first / length; row < end_row; ++row) {
      const Index from = std::max(first, row * length);
      Axes at = nth_element_of(block, false, from);
      for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] = part.indices[axis][at[axis]];
      fill_row(element, at, step, std::min(last, (row + 1) * length) - from, is_complex,
               values + (part.offset + from - stretch.begin[0]) * (is_complex ? 2 : 1));
    }
    next = part.offset + last;
  }
}

constexpr std::string_view origin = "the synthetic input";

Sizes sizes_of(const SyntheticInput& input) {
  Sizes sizes{input.no, input.nv, input.naux, input.naux > 0 && !input.is_complex};
  sizes.factors = std::ssize(input.group);
  check_limits(sizes, origin);
  if (input.spin_orbitals) sizes.reference = Reference::spin_orbital;
  if (!input.unpaired) return sizes;
  if (input.spin_orbitals) {
    throw InputError(fmt::format("{} has spin orbitals or unpaired electrons, not both", origin));
  }
  if (*input.unpaired < 0 || *input.unpaired > input.nv) {
    throw InputError(
        fmt::format("{}: found {} unpaired electrons, expected 0 up to the {} virtual orbitals",
                    origin, *input.unpaired, input.nv));
  }
  sizes.reference = Reference::unrestricted;
  sizes.no_beta = std::exchange(sizes.no, input.no + *input.unpaired);
  sizes.nv_beta = std::exchange(sizes.nv, input.nv - *input.unpaired);
  check_limits(sizes, origin);
  return sizes;
}

Labels dealt_labels(const Group& group, const Sizes& sizes) {
  Labels labels = Labels::none(sizes);
  labels.group = group;
  for (auto* range : {&labels.occupied, &labels.virtuals}) {
    for (std::vector<Label>& of_set : *range) {
      std::ranges::generate(of_set, [&, next = 0]() mutable { return next++ % group.size(); });
    }
  }
  return labels;
}

/// The labels that G takes in turn. −G has the opposite one, so a real vertex has only those that
/// are their own opposites.
std::vector<Label> auxiliary_labels(const Group& group, bool is_complex) {
  std::vector<Label> labels;
  for (Label label = 0; label < group.size(); ++label) {
    const Label opposite = group.subtract(0, label);
    if (is_complex || label == opposite) labels.push_back(label);
    if (is_complex) labels.push_back(opposite);
  }
  return labels;
}

class Synthetic final : public Source {
 public:
  explicit Synthetic(const SyntheticInput& input)
      : input_(input),
        sizes_(sizes_of(input)),
        labels_(dealt_labels(checked_group(input.group, origin), sizes_)),
        paired_(input.is_complex ? input.naux / 2 * 2 : 0) {
    // With independent elements, E ≈ −8 No² (No−1) Nv² (Nv−1) (No+Nv) rms(t2)² rms(V)² / D, and
    // the mean denominator D is 6. These give 3 mHartree per occupied orbital, and t2 a molecule's
    // norm. One occupied or one virtual orbital has no triples, whatever the tensors hold.
    // Labels leave 1/h² of the terms, and in spin orbitals the 8 is a 1.
    const auto no = static_cast<double>(std::max<Index>(sizes_.no, 2));
    const auto nv = static_cast<double>(std::max<Index>(input.nv, 2));
    const double gain = std::sqrt(labels_.group.size());
    t2_rms_ = gain * (0.15 / (std::sqrt(no) * nv));
    t1_rms_ = 0.25 * t2_rms_ * std::sqrt(no + nv);
    integral_rms_ = gain * std::sqrt(0.1 / ((no - 1) * (nv - 1) * (no + nv)));
    if (input.spin_orbitals) integral_rms_ *= 2;

    for (const Tensor tensor : tensors_of(sizes_.reference)) {
      if (!is_offered(tensor)) continue;
      TensorInfo& info = offered_[tensor];
      info = {std::string(origin), input.is_complex && !is_always_real(tensor)};
      if (sizes_.factors == 0 || index_count(tensor) < 4) continue;
      info.packed_length = (packed_[tensor] = Parts::allowed(tensor, labels_)).elements();
    }
  }

  [[nodiscard]] Sizes sizes() const override { return sizes_; }
  [[nodiscard]] bool is_physical() const override { return false; }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!offered_.contains(tensor)) return {};
    return offered_.at(tensor);
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (box.size() == 0) return;
    const bool is_complex = offered_.at(tensor).is_complex;
    const auto fill = [&](const auto& element) {
      if (!packed_.contains(tensor)) return fill_box(box, is_complex, values.data(), element);
      fill_packed(packed_.at(tensor), labels_.group.size(), box, is_complex, values.data(),
                  element);
    };
    const auto fill_plain_or_antisymmetrised = [&](const auto& plain) {
      is_antisymmetrised(tensor) ? fill(Antisymmetrised(plain)) : fill(plain);
    };
    const auto copy = [&](std::span<const int> whole_numbers) {
      std::ranges::copy(whole_numbers.subspan(box.begin[0], box.extent[0]), values.begin());
    };
    switch (role_of(tensor)) {
      case Tensor::eps_h:
        return fill(energies(tensor, -1.2, -0.4));
      case Tensor::eps_p:
        return fill(energies(tensor, 0.2, 2.2));
      case Tensor::t1:
      case Tensor::l1:
        fill(Unrelated{{input_, tensor, t1_rms_}});
        return clear_forbidden(tensor, box, values);
      case Tensor::t2:
      case Tensor::l2:
      case Tensor::v_pphh: {
        const Noise noise(input_, tensor, is_integral(tensor) ? integral_rms_ : t2_rms_);
        if (spins_of(tensor) == Spins::ab) return fill(Unrelated{noise});
        return fill_plain_or_antisymmetrised(PairSymmetric{noise});
      }
      case Tensor::v_hhhp:
      case Tensor::v_ppph:
        return fill_plain_or_antisymmetrised(integrals(tensor));
      case Tensor::j_hhhp:
        return fill(intermediate(tensor, Tensor::v_hhhp));
      case Tensor::j_ppph:
        return fill(intermediate(tensor, Tensor::v_ppph));
      case Tensor::vertex:
        fill(vertex(tensor));
        return clear_forbidden(tensor, box, values);
      case Tensor::projector:
        return fill(Projector{{input_, tensor, 1 / std::sqrt(real(sizes_.no))}, input_.locals});
      case Tensor::group:
        return copy(input_.group);
      default:
        return copy(labels_.along(tensor, 0));
    }
  }

 private:
  [[nodiscard]] bool is_offered(Tensor tensor) const {
    if (is_integral(tensor)) return input_.naux == 0;
    if (role_of(tensor) == Tensor::vertex) return input_.naux > 0;
    if (role_of(tensor) == Tensor::projector) return input_.locals > 0;
    if (is_amplitude(tensor) || is_intermediate(tensor)) return input_.has_amplitudes;
    return is_about_labels(tensor) ? sizes_.factors > 0 : is_energy(tensor);
  }

  [[nodiscard]] bool is_antisymmetrised(Tensor tensor) const {
    return input_.spin_orbitals || (is_amplitude(tensor) && (spins_of(tensor) == Spins::aa ||
                                                             spins_of(tensor) == Spins::bb));
  }

  [[nodiscard]] Energies energies(Tensor tensor, double lowest, double highest) const {
    const auto count = static_cast<double>(extents(tensor, sizes_)[0]);
    return {mix(mix(input_.seed) + static_cast<std::uint64_t>(tensor)), lowest,
            (highest - lowest) / count};
  }

  [[nodiscard]] Coulomb integrals(Tensor tensor) const {
    return {{input_, tensor, integral_rms_}, input_.is_complex};
  }

  [[nodiscard]] Intermediate intermediate(Tensor tensor, Tensor bare) const {
    return {integrals(bare), {{input_, tensor, 0.2 * integral_rms_}}};
  }

  [[nodiscard]] Vertex vertex(Tensor tensor) const {
    const double terms = std::max(1.0, static_cast<double>(input_.naux) / labels_.group.size());
    return {{input_, tensor, std::sqrt(integral_rms_ / std::sqrt(terms))}, paired_};
  }

  /// Leaves t1[a,i] where a = i in labels, and Γ[G,p,q] where G = p − q.
  void clear_forbidden(Tensor tensor, const Box& box, std::span<double> values) const {
    const Group& group = labels_.group;
    if (group.size() == 1) return;
    const bool is_vertex = role_of(tensor) == Tensor::vertex;
    const std::vector<Label> of_g = auxiliary_labels(group, input_.is_complex);
    const Index no = sizes_.occupied(set_of(tensor, 1));
    const auto of_state = [&](Index p) {
      return static_cast<Label>((p < no ? p : p - no) % group.size());
    };
    const auto of_first = [&](Index n) {
      if (!is_vertex) return of_state(no + n);
      return input_.is_complex && n >= paired_ ? 0 : of_g[n % std::ssize(of_g)];
    };
    const Index parts = input_.is_complex ? 2 : 1;
    const Index length = box.extent[0];
    const Index rows = box.size() / length;
#pragma omp parallel for if (box.size() > worth_threads)
    for (Index row = 0; row < rows; ++row) {
      const Axes at = nth_element_of(box, false, row * length);
      const Label allowed = group.subtract(of_state(at[1]), is_vertex ? of_state(at[2]) : 0);
      for (Index n = 0; n < length; ++n) {
        if (of_first(at[0] + n) == allowed) continue;
        std::fill_n(values.data() + (row * length + n) * parts, parts, 0.0);
      }
    }
  }

  SyntheticInput input_;
  Sizes sizes_;
  Labels labels_;
  Index paired_;  ///< How many G have an opposite other than themselves.
  std::map<Tensor, TensorInfo> offered_;
  std::map<Tensor, Parts> packed_;
  double t1_rms_;
  double t2_rms_;
  double integral_rms_;
};

}  // namespace

std::unique_ptr<Source> open_synthetic(const SyntheticInput& input) {
  return std::make_unique<Synthetic>(input);
}

}  // namespace tercet
