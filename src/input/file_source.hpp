#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "input/source.hpp"
#include "input/tensor_file.hpp"

namespace tercet {

/// Orbital energies picked from a file of all states.
struct PickedEnergies {
  std::string name;
  std::vector<double> values;
};

struct OpenTensors {
  Sizes sizes;
  std::map<Tensor, TensorFile> files;
  std::map<Tensor, PickedEnergies> energies;
};

class FileSource final : public Source {
 public:
  explicit FileSource(OpenTensors tensors) : tensors_(std::move(tensors)) {}

  [[nodiscard]] Sizes sizes() const override { return tensors_.sizes; }

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    if (tensors_.files.contains(tensor)) return tensors_.files.at(tensor).info();
    if (tensors_.energies.contains(tensor)) return TensorInfo{tensors_.energies.at(tensor).name};
    return {};
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (tensors_.files.contains(tensor)) return tensors_.files.at(tensor).read(box, values);
    const std::vector<double>& energies = tensors_.energies.at(tensor).values;
    std::copy_n(energies.begin() + box.begin[0], box.size(), values.begin());
  }

 private:
  OpenTensors tensors_;
};

}  // namespace tercet
