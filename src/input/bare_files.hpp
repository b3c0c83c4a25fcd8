#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "input/shape.hpp"
#include "method/needs.hpp"

namespace tercet {

/// Element files as atrip's flags name them, from `--ei` (eps_h) to `--Jppph` (j_ppph).
struct BareFiles {
  Index no = 0;
  Index nv = 0;
  bool is_complex = false;  ///< All but ε.
  std::map<Tensor, std::filesystem::path> paths;
  bool is_hphh = false;  ///< The file of j_hhhp holds the intermediate hphh.
};

struct BareInput {
  std::unique_ptr<Source> source;    ///< Gives the values in the files' own unit.
  std::vector<std::string> notices;  ///< For the user: that the headers' units were left out.
};

/// The files are binary and column-major, unless a cc4s header beside one says otherwise. Throws
/// InputError, naming atrip's flag, if a file is not given; if the headers of ε and the integrals
/// differ in their units; and as `open_folder` does.
BareInput open_bare_files(const BareFiles& files, const Needs& needs = {});

}  // namespace tercet
