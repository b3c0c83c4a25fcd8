// Writes real synthetic input as a folder of stored integrals, for checks too large for the suite.
#include <iostream>
#include <string>

#include "input/synthetic.hpp"
#include "solver/expanded_vertex.hpp"
#include "support/folder_writer.hpp"

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr
        << "usage: write-synthetic FOLDER NO NV NAUX   (NAUX is 0 for no vertex behind them)\n";
    return 2;
  }
  const auto source = tercet::with_vertex_expanded(tercet::open_synthetic(
      {.no = std::stol(argv[2]), .nv = std::stol(argv[3]), .naux = std::stol(argv[4])}));
  tercet::test::write_folder(*source, argv[1], {.intermediates = false});
  return 0;
}
