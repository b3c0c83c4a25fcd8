#include "checks/evidence.hpp"

#include <fmt/format.h>

namespace tercet::checks {

std::string bracket(Tensor tensor, std::string_view bar, std::array<int, 3> order) {
  const std::string_view x = spec_of(tensor).indices;
  return fmt::format("<{}{}{}{}{}>", x[order[0]], x[order[1]], bar, x[order[2]], x[3]);
}

std::string layout_of(const TensorInfo& info) {
  return fmt::format("the layout (read as {}-major)", info.row_major ? "row" : "column");
}

}  // namespace tercet::checks
