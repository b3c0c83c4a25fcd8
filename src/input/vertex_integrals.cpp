#include "input/vertex_integrals.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "base/blas.hpp"
#include "input/box_walk.hpp"
#include "tercet/error.hpp"

// V[p,q,s,r] = Σ_G conj(left[G,p,s]) right[G,q,r] is a product of two panels of the vertex. With
// real and imaginary parts side by side along G, its real part is one real GEMM, and its imaginary
// part another, with −i·right.

namespace tercet {
namespace {

/// The most rows and columns of a panel.
struct PanelSize {
  Index depth = 2048;
  Index pairs = 1024;

  /// A left panel, a right one with its turned copy, and their product.
  [[nodiscard]] constexpr Index room() const { return 3 * depth * pairs + 2 * pairs * pairs; }

  /// The largest for this vertex that needs no more than so many values.
  static PanelSize within(Index values, const Sizes& sizes, const TensorInfo& vertex) {
    PanelSize size;
    size.depth = std::min(size.depth, sizes.naux * (vertex.is_complex ? 2 : 1));
    while (size.room() > values) size.pairs /= 2;
    return size;
  }
};
static_assert(2 * PanelSize{}.pairs * PanelSize{}.pairs == PanelDevice::most_products);

/// The largest step up to `limit` that cuts `length` into even pieces.
Index even_step(Index length, Index limit) { return ceil_div(length, ceil_div(length, limit)); }

/// Cuts axes 1 and 2 of a box of the vertex into panels, keeping `long_axis` as whole as may be.
std::vector<Box> cut_into_panels(const Box& box, std::size_t long_axis, Index panel_pairs) {
  const std::size_t short_axis = 3 - long_axis;
  Axes step{};
  step[long_axis] = even_step(box.extent[long_axis], panel_pairs);
  step[short_axis] = even_step(box.extent[short_axis], panel_pairs / step[long_axis]);
  std::vector<Box> panels;
  for (Index y = 0; y < box.extent[2]; y += step[2]) {
    for (Index x = 0; x < box.extent[1]; x += step[1]) {
      panels.push_back({{box.begin[0], box.begin[1] + x, box.begin[2] + y, 0},
                        {box.extent[0], std::min(step[1], box.extent[1] - x),
                         std::min(step[2], box.extent[2] - y), 1}});
    }
  }
  return panels;
}

/// A column-major box of the vertex, as a matrix with a column for each pair of states.
struct Panel {
  const double* values = nullptr;  ///< On the device.
  std::vector<Index> places;       ///< Each pair's share of an integral's offset in the output.

  [[nodiscard]] Index pairs() const { return std::ssize(places); }
};

/// One factor of the product: its box of a vertex, and the output's strides along axes 1 and 2.
struct Factor {
  Tensor vertex;
  bool row_major;
  Box box;
  Axes output_strides;
};

/// Never shrinks, so that a load does not clear the same memory over and over.
std::span<double> room_in(std::vector<double>& buffer, Index size) {
  if (std::ssize(buffer) < size) buffer.resize(static_cast<std::size_t>(size));
  return {buffer.data(), static_cast<std::size_t>(size)};
}

class VertexIntegrals final : public Source {
 public:
  VertexIntegrals(Source& source, const TensorInfo& vertex, PanelDevice device)
      : source_(source),
        sizes_(source.sizes()),
        vertex_(vertex),
        parts_(vertex.is_complex ? 2 : 1),
        full_grid_(vertex.is_complex && !sizes_.half_grid),
        device_(std::move(device)),
        most_(PanelSize::within(std::ssize(device_.memory), sizes_, vertex)),
        unused_(device_.memory.subspan(most_.room())) {}

  [[nodiscard]] Sizes sizes() const override { return sizes_; }
  [[nodiscard]] bool is_physical() const override { return source_.is_physical(); }
  [[nodiscard]] Calculation calculation() const override { return source_.calculation(); }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (!is_integral(tensor)) return source_.find(tensor);
    if (std::ranges::count(blocks_of(role_of(tensor), sizes_.reference), tensor) == 0) return {};
    return TensorInfo{vertex_.name, full_grid_};
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (!is_integral(tensor)) return source_.read(tensor, box, values);
    if (box.size() == 0) return;

    Factor left = full_grid_ ? factor(tensor, box, 2, 0) : factor(tensor, box, 0, 2);
    Factor right = factor(tensor, box, 1, 3);
    double* const left_place = device_.memory.data() + 2 * most_.pairs * most_.pairs;
    double* const right_place = left_place + most_.depth * most_.pairs;
    const Index g_step = even_step(sizes_.naux, most_.depth / parts_);
    for (Index g = 0; g < sizes_.naux; g += g_step) {
      left.box.begin[0] = right.box.begin[0] = g;
      left.box.extent[0] = right.box.extent[0] = std::min(g_step, sizes_.naux - g);
      for (const Box& right_box :
           cut_into_panels(right.box, right.row_major ? 2 : 1, most_.pairs)) {
        load(right_, right, right_box, full_grid_, right_place);
        for (const Box& left_box : cut_into_panels(left.box, left.row_major ? 2 : 1, most_.pairs)) {
          load(left_, left, left_box, false, left_place);
          add_product(left_box.extent[0] * parts_, g == 0, values.data());
        }
      }
    }
  }

 private:
  /// Γ[G,x,y], where x and y are two of the integral's axes.
  [[nodiscard]] Factor factor(Tensor tensor, const Box& box, std::size_t x, std::size_t y) const {
    const int set = set_of(tensor, x);
    const Tensor vertex = blocks_of(Tensor::vertex, sizes_.reference)[set];
    const auto first_state = [&](std::size_t axis) {
      return box.begin[axis] +
             (range_of(tensor, axis) == Range::virtuals ? sizes_.occupied(set) : 0);
    };
    const Axes strides = dense_strides(box.extent, false);
    const Index parts = full_grid_ ? 2 : 1;
    return {vertex,
            source_.find(vertex).value().row_major,
            {{0, first_state(x), first_state(y), 0}, {0, box.extent[x], box.extent[y], 1}},
            {0, parts * strides[x], parts * strides[y], 0}};
  }

  /// `with_turned` adds the columns of −i·panel, whose products go to the imaginary parts. `place`
  /// takes a panel that cannot be kept.
  void load(Panel& panel, const Factor& factor, const Box& box, bool with_turned, double* place) {
    panel.places.clear();
    const Index corner = offset_of(factor.box.begin, factor.output_strides);
    for (Index y = box.begin[2]; y < box.begin[2] + box.extent[2]; ++y) {
      for (Index x = box.begin[1]; x < box.begin[1] + box.extent[1]; ++x) {
        panel.places.push_back(offset_of({0, x, y, 0}, factor.output_strides) - corner);
      }
    }
    const Index pairs = panel.pairs();
    for (Index n = 0; with_turned && n < pairs; ++n) panel.places.push_back(panel.places[n] + 1);

    const Key key{factor.vertex, box.begin, box.extent, with_turned};
    if (const auto kept = kept_.find(key); kept != kept_.end()) {
      panel.values = kept->second;
      return;
    }
    const Index size = box.size() * parts_;
    const std::span<double> values = room_in(in_columns_, with_turned ? 2 * size : size);
    source_.read(factor.vertex, box,
                 factor.row_major ? room_in(as_stored_, size) : values.first(size));
    if (factor.row_major) transpose(box, as_stored_.data(), values.data());
    if (with_turned) append_turned(values.data(), size);
    if (values.size() <= unused_.size()) {
      kept_[key] = place = unused_.data();
      unused_ = unused_.subspan(values.size());
    }
    device_.copy(place, values.data(), std::ssize(values));
    panel.values = place;
  }

  void transpose(const Box& box, const double* row_major, double* column_major) const {
    const Index pairs = box.extent[1] * box.extent[2];
#pragma omp parallel for if (box.size() > worth_threads)
    for (Index pair = 0; pair < pairs; ++pair) {
      const Index stored_pair = pair % box.extent[1] * box.extent[2] + pair / box.extent[1];
      for (Index g = 0; g < box.extent[0]; ++g) {
        for (Index part = 0; part < parts_; ++part) {
          column_major[(pair * box.extent[0] + g) * parts_ + part] =
              row_major[(g * pairs + stored_pair) * parts_ + part];
        }
      }
    }
  }

  static void append_turned(double* values, Index size) {
#pragma omp parallel for if (size > worth_threads)
    for (Index n = 0; n < size; n += 2) {
      values[size + n] = values[n + 1];
      values[size + n + 1] = -values[n];
    }
  }

  void add_product(Index depth, bool is_first, double* output) {
    const Index rows = left_.pairs();
    const Index columns = right_.pairs();
    device_.multiply(rows, columns, depth, left_.values, right_.values, device_.memory.data());
    device_.copy(device_.host_products.data(), device_.memory.data(), rows * columns);
    const Index* row_places = left_.places.data();
#pragma omp parallel for if (rows * columns > worth_threads)
    for (Index column = 0; column < columns; ++column) {
      double* out = output + right_.places[column];
      const double* sums = device_.host_products.data() + column * rows;
      for (Index row = 0; row < rows; ++row) {
        out[row_places[row]] = is_first ? sums[row] : out[row_places[row]] + sums[row];
      }
    }
  }

  using Key = std::tuple<Tensor, Axes, Axes, bool>;

  Source& source_;
  Sizes sizes_;
  TensorInfo vertex_;
  Index parts_;
  bool full_grid_;
  PanelDevice device_;
  PanelSize most_;
  std::span<double> unused_;  ///< Of the device's memory.
  std::map<Key, const double*> kept_;
  Panel left_;
  Panel right_;
  std::vector<double> as_stored_;
  std::vector<double> in_columns_;
};

TensorInfo vertex_of(const Source& source) {
  const std::vector<Tensor> vertices = blocks_of(Tensor::vertex, source.sizes().reference);
  if (!std::ranges::all_of(vertices,
                           [&](Tensor vertex) { return source.find(vertex).has_value(); })) {
    throw InputError("found no Coulomb vertex in the input to make the integrals from");
  }
  return source.find(vertices.front()).value();
}

PanelDevice on_host(Index room) {
  // Not cleared, so that a small job touches few of its pages. `copy` holds it.
  const std::shared_ptr<double[]> memory(new double[room]);  // NOLINT(*-avoid-c-arrays)
  const std::span all(memory.get(), room);
  const auto copy = [memory](double* to, const double* from, Index count) {
    if (to != from) std::copy_n(from, count, to);
  };
  return {all, all, copy, blas::multiply_columns};
}

}  // namespace

std::unique_ptr<Source> integrals_from_vertex(Source& source, PanelDevice device) {
  constexpr Index fewest_pairs = 64;  // Narrower products would crawl.
  const TensorInfo vertex = vertex_of(source);
  if (PanelSize::within(std::ssize(device.memory), source.sizes(), vertex).pairs < fewest_pairs) {
    device = on_host(PanelSize::within(PanelSize{}.room(), source.sizes(), vertex).room());
  }
  return std::make_unique<VertexIntegrals>(source, vertex, std::move(device));
}

}  // namespace tercet
