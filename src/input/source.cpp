#include "input/source.hpp"

#include "device/device.hpp"

namespace tercet {

void Source::read_on(Device& device, Tensor tensor, const Box& box, double* values) {
  const auto count = static_cast<std::size_t>(box.size() * planes_of(find(tensor).value()));
  if (!device.info().is_gpu) return read(tensor, box, {values, count});
  const auto bytes = static_cast<Index>(count * sizeof(double));
  const Buffer on_host = device.allocate_host(bytes);
  read(tensor, box, {elements_at<double>(on_host.get()), count});
  device.upload(reinterpret_cast<std::byte*>(values), on_host.get(), bytes);
  device.wait();
}

}  // namespace tercet
