#include "method/tensors.hpp"

#include <fmt/format.h>

namespace tercet {

std::string tensor_name(Tensor tensor) {
  const std::string_view spins = suffix_of(spins_of(tensor));
  return fmt::format("{}{}{}", spec_of(tensor).name, spins.empty() ? "" : "_", spins);
}

std::string tensor_description(Tensor tensor) {
  const std::string_view spins = suffix_of(spins_of(tensor));
  if (spins.empty()) return std::string(spec_of(tensor).description);
  return fmt::format("{} (spin {})", spec_of(tensor).description, spins);
}

std::vector<Tensor> blocks_of(Tensor role, Reference reference) {
  const SpinBlocks blocks = spec_of(role).blocks;
  if (blocks == SpinBlocks::absent && reference != Reference::restricted) return {};
  if (blocks == SpinBlocks::shared || reference != Reference::unrestricted) return {role};
  const auto block = [role](Spins spins) { return with_spins(role, spins); };
  if (blocks == SpinBlocks::each) return {block(Spins::a), block(Spins::b)};
  if (blocks == SpinBlocks::three_pairs) {
    return {block(Spins::aa), block(Spins::ab), block(Spins::bb)};
  }
  return {block(Spins::aa), block(Spins::ab), block(Spins::ba), block(Spins::bb)};
}

std::vector<Tensor> tensors_of(Reference reference) {
  std::vector<Tensor> all;
  for (const TensorSpec& spec : tensor_specs) {
    if (is_derivative(spec.tensor)) continue;
    for (const Tensor block : blocks_of(spec.tensor, reference)) all.push_back(block);
  }
  return all;
}

}  // namespace tercet
