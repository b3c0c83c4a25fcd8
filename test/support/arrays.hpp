#pragma once

#include <complex>
#include <functional>
#include <map>
#include <vector>

#include "input/labels.hpp"
#include "input/source.hpp"
#include "input/synthetic.hpp"

namespace tercet::test {

/// Whole tensors in memory, for a test to change and to compare.
class Arrays : public Source {
 public:
  using Value = std::complex<double>;

  /// A copy of all that `source` offers. Packed tensors become whole.
  explicit Arrays(Source& source);
  /// No tensor yet.
  explicit Arrays(const Sizes& sizes) : sizes_(sizes) {}

  Value& at(Tensor tensor, const Axes& indices);
  Value& at(Tensor tensor, Index p, Index q, Index r = 0, Index s = 0) {
    return at(tensor, {p, q, r, s});
  }

  /// Sets each element to `value(its indices)`, and adds the tensor if need be. It is complex
  /// afterwards if any value is.
  void assign(Tensor tensor, const std::function<Value(const Axes&)>& value);
  /// Visits every element of every tensor but the group and the labels.
  void for_each(const std::function<void(Tensor, const Axes&, Value&)>& visit);
  void erase(Tensor tensor) { arrays_.erase(tensor); }
  /// Sets the group, and each orbital's label. With no factor the input has no labels.
  void set_labels(const Labels& labels);

  /// Infinite unless both have the tensor, at the same sizes.
  [[nodiscard]] double largest_difference(const Arrays& other, Tensor tensor) const;

  /// The order in which `read` gives all tensors.
  void set_row_major(bool row_major) { row_major_ = row_major; }
  /// Offers the tensors of four indices as their allowed blocks, by the labels of that moment.
  void set_packed(bool packed);
  void set_physical(bool is_physical) { is_physical_ = is_physical; }
  void set_half_grid(bool half_grid) { sizes_.half_grid = half_grid; }

  [[nodiscard]] Sizes sizes() const override { return sizes_; }
  [[nodiscard]] bool is_physical() const override { return is_physical_; }
  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override;
  void read(Tensor tensor, const Box& box, std::span<double> values) override;

  /// How many elements `read` has given out.
  [[nodiscard]] Index elements_read() const { return elements_read_; }

 private:
  struct Array {
    bool is_complex = false;
    Axes extent{};  ///< Kept, since plain loops would spend most of their time on finding it.
    std::vector<Value> values;
  };

  Sizes sizes_;
  std::map<Tensor, Array> arrays_;
  std::map<Tensor, std::vector<Axes>> packed_;  ///< The indices of each element, in order.
  bool is_physical_ = true;
  bool row_major_ = false;
  Index elements_read_ = 0;
};

/// Small ones of each reference: real and complex, stored and with a vertex, labelled and not.
std::vector<SyntheticInput> every_kind_of_input();

/// Every tensor that `source` offers.
std::vector<Tensor> tensors_of(const Source& source);

/// The indices of a box, by plain loops, in the order in which a source gives its elements.
std::vector<Axes> indices_of(const Box& box, bool row_major);

/// The indices of a packed tensor's elements, in their order, by plain loops.
std::vector<Axes> allowed_indices(Tensor tensor, const Labels& labels);

/// A box's elements, in the source's order.
std::vector<Arrays::Value> read_values(Source& source, Tensor tensor, const Box& box);

/// The largest difference between `source` and `expected` over some boxes of random shape.
/// Both have the tensor whole, or both packed.
double largest_error_in_boxes(Source& source, Arrays& expected, Tensor tensor);

}  // namespace tercet::test
