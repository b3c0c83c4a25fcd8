#include "method/corrections.hpp"

#include <algorithm>

namespace tercet {
namespace {

constexpr auto correction_table = std::to_array<CorrectionSpec>({
    {.word = "t",
     .name = "(T)",
     .total = "CCSD(T)",
     .papers = {"Raghavachari, Trucks, Pople and Head-Gordon, Chem. Phys. Lett. 157, 479 (1989)"}},
    {.word = "lambda",
     .name = "Lambda-(T)",
     .total = "Lambda-CCSD(T)",
     .ket = {.amplitudes = Tensor::l2},
     .singles = Tensor::l1,
     .checkpoint_flag = 64,
     .papers = {"Kucharski and Bartlett, J. Chem. Phys. 108, 5243 (1998)",
                "Crawford and Stanton, Int. J. Quantum Chem. 70, 601 (1998)"}},
    {.word = "qcisd",
     .name = "QCISD(T)",
     .total = "QCISD(T)",
     .parent = "QCISD",
     .parent_squares_t1 = false,
     .singles_factor = 2,
     .checkpoint_flag = 128,
     .papers = {"Pople, Head-Gordon and Raghavachari, J. Chem. Phys. 87, 5968 (1987)"}},
    {.word = "ct",
     .name = "(cT)",
     .total = "CCSD(cT)",
     .takes_open_shells = false,
     .bra = {.hhhp = Tensor::j_hhhp, .ppph = Tensor::j_ppph},
     .energy = &Energy::ct,
     .checkpoint_flag = 2,
     .papers = {"Masios et al., Phys. Rev. Lett. 131, 186401 (2023)"}},
    {.word = "fragment",
     .name = "fragment (T)",
     .total = "LNO-CCSD(T)",
     .projects = true,
     .checkpoint_flag = 1024,
     .papers = {"Rolik and Kallay, J. Chem. Phys. 135, 104111 (2011)",
                "Ye and Berkelbach, J. Chem. Theory Comput. 20, 8948 (2024)"}},
});

static_assert(std::ranges::all_of(correction_table,
                                  [](const CorrectionSpec& row) {
                                    return row.bra == Channel{} || row.ket == Channel{};
                                  }),
              "The slices hold two channels, and [T] takes one of them.");
static_assert(std::ranges::count(correction_table, &Energy::t, &CorrectionSpec::energy) + 1 ==
                  std::ssize(correction_table),
              "Only (cT) has an energy beside (T)'s.");

}  // namespace

constexpr CorrectionSpec bracket_t_spec{
    .word = "",
    .name = "[T]",
    .total = "",
    .singles_factor = 0,
    .energy = &Energy::bracket_t,
    .checkpoint_flag = 256,
    .papers = {"Urban, Noga, Cole and Bartlett, J. Chem. Phys. 83, 4041 (1985)"}};

std::vector<Tensor> CorrectionSpec::own_tensors() const {
  std::vector roles{singles,        ket.amplitudes, ket.hhhp, ket.ppph,
                    bra.amplitudes, bra.hhhp,       bra.ppph};
  std::erase_if(roles,
                [](Tensor x) { return x == Tensor::t1 || x == Tensor::t2 || is_integral(x); });
  if (projects) roles.push_back(Tensor::projector);
  return roles;
}

std::span<const CorrectionSpec> correction_specs() { return correction_table; }

const CorrectionSpec& spec_of(Correction method) {
  return correction_table.at(static_cast<std::size_t>(method));
}

const CorrectionSpec& method_of(const Options& options) {
  return spec_of(options.method.value_or(Correction::t));
}

Corrections Corrections::of(const Options& options) {
  if (method_of(options).energy == &Energy::ct) return {Correction::t, true, options.bracket_t};
  return {options.method.value_or(Correction::t), options.ct, options.bracket_t};
}

std::vector<const CorrectionSpec*> Corrections::specs() const {
  std::vector all{&spec_of(first)};
  if (ct) all.push_back(&spec_of(Correction::ct));
  if (bracket_t) all.push_back(&bracket_t_spec);
  return all;
}

bool solves_lambda(const Options& options) {
  return options.solve_ccsd &&
         (options.solve_lambda || options.derivatives || method_of(options).singles == Tensor::l1);
}

Needs needs_of(const Options& options) {
  using enum Tensor;
  if (options.solve_ccsd) {
    std::vector results{t1, t2};
    if (solves_lambda(options)) results.insert(results.end(), {l1, l2});
    if (options.derivatives) results.insert(results.end(), {d_fock, d_vertex});
    std::vector roles{eps_h, eps_p};
    if (method_of(options).projects) roles.push_back(projector);
    return {roles, Integrals::vertex, true, false, results};
  }
  Needs needs{.integrals = options.integrals};
  for (const CorrectionSpec* spec : Corrections::of(options).specs()) {
    std::ranges::copy(spec->own_tensors(), std::back_inserter(needs.roles));
  }
  return needs;
}

}  // namespace tercet
