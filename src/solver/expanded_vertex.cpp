#include "solver/expanded_vertex.hpp"

#include <utility>
#include <vector>

#include "input/box_walk.hpp"
#include "solver/vertex_integrals.hpp"

namespace tercet {
namespace {

class Expanded final : public Source {
 public:
  explicit Expanded(std::unique_ptr<Source> source)
      : with_vertex_(std::move(source)), integrals_(integrals_from_vertex(*with_vertex_)) {}

  [[nodiscard]] Sizes sizes() const override {
    Sizes sizes = with_vertex_->sizes();
    sizes.naux = 0;
    sizes.half_grid = false;
    return sizes;
  }

  [[nodiscard]] bool is_physical() const override { return with_vertex_->is_physical(); }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (role_of(tensor) == Tensor::vertex) return {};
    return integrals_->find(tensor);
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    integrals_->read(tensor, box, values);
    if (!is_integral(tensor) || sizes().reference != Reference::spin_orbital) return;

    Box swapped = box;
    std::swap(swapped.begin[0], swapped.begin[1]);
    std::swap(swapped.extent[0], swapped.extent[1]);
    const Index parts = find(tensor).value().is_complex ? 2 : 1;
    std::vector<double> exchange(box.size() * parts);
    integrals_->read(tensor, swapped, exchange);
    Axes strides = dense_strides(swapped.extent, false);
    std::swap(strides[0], strides[1]);
    for (Index n = 0; n < box.size() * parts; ++n) {
      const Axes at = nth_element_of({{}, box.extent}, false, n / parts);
      values[n] -= exchange[offset_of(at, strides) * parts + n % parts];
    }
  }

 private:
  std::unique_ptr<Source> with_vertex_;
  std::unique_ptr<Source> integrals_;
};

}  // namespace

std::unique_ptr<Source> with_vertex_expanded(std::unique_ptr<Source> source) {
  if (source->sizes().naux == 0) return source;
  return std::make_unique<Expanded>(std::move(source));
}

}  // namespace tercet
