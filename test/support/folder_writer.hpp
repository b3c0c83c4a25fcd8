#pragma once

#include <filesystem>
#include <map>

#include "input/source.hpp"

namespace tercet::test {

struct FolderStyle {
  bool row_major = false;
  bool text = false;
  bool sets = false;  ///< Amplitudes.yaml with components, in place of AmplitudesPH.yaml and so on.
  double unit = 1;  ///< Of energy, in Hartree. The vertex takes its root, and amplitudes have none.
  std::map<Tensor, double> units{};  ///< For single tensors. J always takes its integral's.
  bool intermediates = true;         ///< Write J, if the source has it.
};

/// Writes every tensor of `source` as cc4s would, a block at a time, and makes the folder if need
/// be. The files are named as input/file_names.hpp says.
void write_folder(Source& source, const std::filesystem::path& folder,
                  const FolderStyle& style = {});

}  // namespace tercet::test
