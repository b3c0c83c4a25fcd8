// Any bytes are either refused with InputError or give a header within the limits.

#include "input/header.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "input/source.hpp"
#include "tercet/error.hpp"

namespace {

void require_sound(const tercet::Header& header) {
  bool sound = header.lengths.size() <= tercet::max_dimensions && header.unit > 0 &&
               std::isfinite(header.unit) && std::isfinite(header.fermi_energy.value_or(0));
  for (const tercet::Index length : header.lengths) {
    sound = sound && length >= 0 && length <= tercet::max_auxiliary;
  }
  if (!sound) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tercet;
  try {
    const YamlTree file(std::string(data, data + size), "header");
    if (!is_tensor_set(file)) require_sound(tensor_header(file, Unit::required));
    if (has_component(file, "ph")) require_sound(component_header(file, "ph", Unit::required));
    if (has_component(file, "ppph")) require_sound(component_header(file, "ppph", Unit::ignored));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
