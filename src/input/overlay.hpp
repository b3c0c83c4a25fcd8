#pragma once

#include "device/buffer.hpp"
#include "input/source.hpp"

namespace tercet {

/// Another source, which must outlive it, with some tensors added or replaced.
class Overlay : public Source {
 public:
  explicit Overlay(Source& under) : under_(under) {}

  [[nodiscard]] Sizes sizes() const override { return under_.sizes(); }
  [[nodiscard]] bool is_physical() const override { return under_.is_physical(); }
  [[nodiscard]] Calculation calculation() const override { return under_.calculation(); }
  [[nodiscard]] std::span<double> room_for(Tensor tensor) const override {
    return under_.room_for(tensor);
  }
  void verify_unchanged() const override { under_.verify_unchanged(); }

 protected:
  /// `read`, for a tensor that only `read_on` can make.
  void read_by_way_of(Device& device, Tensor tensor, const Box& box, std::span<double> values);

  Source& under_;

 private:
  Buffer staging_;
  Index staging_bytes_ = 0;
};

}  // namespace tercet
