#pragma once

#include <algorithm>

#include "method/tensors.hpp"

namespace tercet {

/// Its file is SET + COMPONENT, or that component of the file SET.
struct FileName {
  Tensor role;
  std::string_view set;
  std::string_view component;
  std::string_view atrip_flag;
};

// clang-format off
inline constexpr auto file_names = std::to_array<FileName>({
  {Tensor::eps_h,        "EigenEnergies",    "H",    "--ei"},
  {Tensor::eps_p,        "EigenEnergies",    "P",    "--ea"},
  {Tensor::t1,           "Amplitudes",       "PH",   "--Tph"},
  {Tensor::t2,           "Amplitudes",       "PPHH", "--Tpphh"},
  {Tensor::v_pphh,       "CoulombIntegrals", "PPHH", "--Vpphh"},
  {Tensor::v_hhhp,       "CoulombIntegrals", "HHHP", "--Vhhhp"},
  {Tensor::v_ppph,       "CoulombIntegrals", "PPPH", "--Vppph"},
  {Tensor::j_hhhp,       "CtIntermediate",   "HHHP", "--Jhhhp"},
  {Tensor::j_ppph,       "CtIntermediate",   "PPPH", "--Jppph"},
  {Tensor::fock_ph,      "Fock",             "PH",   ""},
  {Tensor::vertex,       "CoulombVertex",    "",     ""},
  {Tensor::group,        "Group",            "",     ""},
  {Tensor::labels_h,     "Labels",           "H",    ""},
  {Tensor::labels_p,     "Labels",           "P",    ""},
  {Tensor::l1,           "Lambda",           "PH",   ""},
  {Tensor::l2,           "Lambda",           "PPHH", ""},
  {Tensor::fock_hh,      "Fock",             "HH",   ""},
  {Tensor::fock_pp,      "Fock",             "PP",   ""},
  {Tensor::dressed_hhhp, "DressedIntegrals", "HHHP", ""},
  {Tensor::dressed_hphh, "DressedIntegrals", "HPHH", ""},
  {Tensor::dressed_phpp, "DressedIntegrals", "PHPP", ""},
  {Tensor::dressed_ppph, "DressedIntegrals", "PPPH", ""},
  {Tensor::projector,    "Projector",        "HH",   ""},
});
// clang-format on

constexpr const FileName& file_name_of(Tensor tensor) {
  return file_names.at(std::ranges::find(file_names, role_of(tensor), &FileName::role) -
                       file_names.begin());
}

static_assert(std::ranges::all_of(tensor_specs, [](const TensorSpec& spec) {
  return is_derivative(spec.tensor) || !file_name_of(spec.tensor).set.empty();
}));

}  // namespace tercet
