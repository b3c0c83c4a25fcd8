#include "input/overlay.hpp"

#include "device/device.hpp"

namespace tercet {

void Overlay::read_by_way_of(Device& device, Tensor tensor, const Box& box,
                             std::span<double> values) {
  if (!device.info().is_gpu) return read_on(device, tensor, box, values.data());
  const std::span bytes = std::as_writable_bytes(values);
  if (std::ssize(bytes) > staging_bytes_) {
    staging_ = device.allocate(staging_bytes_ = std::ssize(bytes));
  }
  read_on(device, tensor, box, elements_at<double>(staging_.get()));
  device.wait();
  device.copy(bytes.data(), staging_.get(), std::ssize(bytes));
}

}  // namespace tercet
