#include "api/offers.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

#include "backend/gpu_array.hpp"
#include "input/box_walk.hpp"
#include "input/shape.hpp"

namespace tercet {
namespace {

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

template <class Scalar>
void gather_from_host(const ArrayBox& box, void* out) {
  const Axes& extent = box.extent;
  const Index rows = extent[1] * extent[2] * extent[3];
#pragma omp parallel for if (rows * extent[0] > worth_threads)
  for (Index row = 0; row < rows; ++row) {
    const Scalar* from =
        static_cast<const Scalar*>(box.first) +
        offset_of(nth_element_of({{}, extent}, false, row * extent[0]), box.stride);
    Scalar* to = static_cast<Scalar*>(out) + row * extent[0];
    for (Index n = 0; n < extent[0]; ++n) to[n] = from[n * box.stride[0]];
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
ArrayBox locate(const Array<Scalar>& array, bool row_major, const Box& box) {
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
  return {first, extent, stride, sizeof(Scalar)};
}

/// `on_gpu` is null for an array that the host can read.
template <class Scalar>
void read_array(const ArrayBox& box, GpuArray* on_gpu, std::span<double> values) {
  const auto gather = [&](void* out) {
    on_gpu != nullptr ? on_gpu->read(box, out) : gather_from_host<Scalar>(box, out);
  };
  if constexpr (std::is_integral_v<Scalar>) {
    std::vector<Scalar> whole_numbers(values.size());
    gather(whole_numbers.data());
    std::ranges::copy(whole_numbers, values.begin());
  } else {
    gather(values.data());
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
  const std::optional<int> gpu = gpu_holding(array.data, true);
  const auto on_gpu = gpu ? std::make_shared<GpuArray>(*gpu) : nullptr;
  return {{name, !std::is_arithmetic_v<Scalar>, row_major, {}, gpu && !std::is_integral_v<Scalar>},
          array.shape,
          [&array, row_major, on_gpu](const Box& box, std::span<double> values) {
            read_array<Scalar>(locate(array, row_major, box), on_gpu.get(), values);
          },
          [&array, row_major, on_gpu](Device& device, const Box& box, double* values) {
            return on_gpu->read_on(device, locate(array, row_major, box), values);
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

}  // namespace

Offers given_tensors(const Input& input) {
  Offers offers;
  for (const auto& [tensor, member] : members) add_offer(offers, tensor, input.*member);
  for (const auto& [name, given] : input.named) add_offer(offers, tensor_called(name), given);
  return offers;
}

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
  if (meant != tensor_specs.end() && !is_derivative(meant->tensor)) {
    known = blocks_of(meant->tensor, Reference::unrestricted);
    if (meant->blocks != SpinBlocks::shared) known.insert(known.begin(), meant->tensor);
  }
  std::vector<std::string> names(known.size());
  std::ranges::transform(known, names.begin(), tensor_name);
  throw InputError(
      fmt::format("no tensor is called '{}'; there are {}", name, fmt::join(names, ", ")));
}

}  // namespace tercet
