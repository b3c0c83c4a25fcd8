#include "schema/report.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/values.hpp"
#include "schema/options.hpp"

namespace tercet {
namespace {

using Value = ResultSpec::Value;
using enum ResultSpec::Stage;

Value value_of(const auto& plain) { return plain; }
Value value_of(const std::string& text) { return text.c_str(); }
Value value_of(Precision precision) { return word_of(precision); }
Value value_of(Reference reference) { return word_of(reference); }
Value value_of(const std::optional<double>& maybe) { return maybe ? Value(*maybe) : Value(); }

// A macro, so that a field's name cannot differ from its member's.
#define FIELD(member) #member, [](const Report& report) { return value_of(report.member); }

constexpr auto result_table = std::to_array<ResultSpec>({
    {FIELD(energy), measured},
    {FIELD(energy_t), measured},
    {FIELD(energy_ct), measured},
    {FIELD(energy_bracket_t), measured},
    {FIELD(energy_total), measured},
    {FIELD(error_estimate), measured},
    {FIELD(complete), measured},
    {FIELD(interrupted), measured},
    {FIELD(checkpoint_path), measured},
    {FIELD(warnings), measured},
    {FIELD(energy_aaa), measured},
    {FIELD(energy_aab), measured},
    {FIELD(energy_abb), measured},
    {FIELD(energy_bbb), measured},
    {FIELD(energy_ccsd), measured},
    {FIELD(energy_mp2), measured},
    {FIELD(fragment_mp2), measured},
    {FIELD(fragment_mp2_os), measured},
    {FIELD(fragment_ccsd), measured},
    {FIELD(fragment_ccsd_os), measured},
    {FIELD(t1_diagnostic), measured},
    {FIELD(energy_scf), planned},
    {FIELD(energy_fno), planned},
    {FIELD(program), planned},
    {FIELD(molecule), planned},
    {FIELD(basis), planned},
    {FIELD(frozen), planned},
    {FIELD(cells), planned},
    {FIELD(method), planned},
    {FIELD(total_method), planned},
    {FIELD(citations), measured},
    {FIELD(reference), planned},
    {FIELD(no), planned},
    {FIELD(nv), planned},
    {FIELD(no_beta), planned},
    {FIELD(nv_beta), planned},
    {FIELD(naux), planned},
    {FIELD(is_complex), planned, "complex"},
    {FIELD(has_fock), planned},
    {FIELD(group), planned},
    {FIELD(point_group), planned},
    {FIELD(work_saved), planned},
    {FIELD(flop), planned},
    {FIELD(ranks), planned},
    {FIELD(threads), planned},
    {FIELD(backend), planned},
    {FIELD(precision), planned},
    {FIELD(tile), planned},
    {FIELD(occupied_tile), planned},
    {FIELD(pool_bytes), planned},
    {FIELD(host_bytes), planned},
    {FIELD(scratch_bytes), planned},
    {FIELD(tasks), planned},
    {FIELD(tasks_done), measured},
    {FIELD(tasks_resumed), measured},
    {FIELD(tasks_fp64), measured},
    {FIELD(device), measured},
    {FIELD(transport), measured},
    {FIELD(setup_seconds), measured},
    {FIELD(load_seconds), measured},
    {FIELD(warmup_seconds), measured},
    {FIELD(seconds), measured},
    {FIELD(wait_seconds.least), measured},
    {FIELD(wait_seconds.mean), measured},
    {FIELD(wait_seconds.most), measured},
    {FIELD(gflops), measured},
    {FIELD(bytes_sent), measured},
    {FIELD(bytes_sent_in_loop), measured},
    {FIELD(solves_ccsd), planned},
    {FIELD(ccsd_converged), measured},
    {FIELD(ccsd_iterations), measured},
    {FIELD(ccsd_iterations_resumed), measured},
    {FIELD(ccsd_residual), measured},
    {FIELD(ccsd_error), measured},
    {FIELD(ccsd_seconds), measured},
    {FIELD(ccsd_flop), planned},
    {FIELD(ccsd_pool_bytes), planned},
    {FIELD(ccsd_host_bytes), planned},
    {FIELD(solves_lambda), planned},
    {FIELD(lambda_converged), measured},
    {FIELD(lambda_iterations), measured},
    {FIELD(lambda_residual), measured},
    {FIELD(lambda_seconds), measured},
    {FIELD(lambda_pool_bytes), planned},
    {FIELD(lambda_host_bytes), planned},
});

#undef FIELD

Value look_up(const Report& report, std::string_view name) {
  const auto* spec = std::ranges::find(result_table, name, &ResultSpec::name);
  return spec == result_table.end() ? Value() : spec->of(report);
}

}  // namespace

std::span<const ResultSpec> result_specs() { return result_table; }

std::optional<double> named_number(const Report& report, std::string_view name) {
  const auto number = []<class Kind>(const Kind& value) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<Kind>) return static_cast<double>(value);
    if constexpr (std::is_same_v<Kind, ResultSpec::Texts>) return static_cast<double>(value.size());
    return {};
  };
  return std::visit(number, look_up(report, name));
}

Numbers numbers_of(const Progress& progress) {
  return {{"fraction", progress.fraction},
          {"seconds", progress.seconds},
          {"seconds_left", progress.seconds_left},
          {"gflops", progress.gflops}};
}

Numbers numbers_of(const Iteration& iteration) {
  return {{"number", iteration.number},   {"energy", iteration.energy},
          {"change", iteration.change},   {"residual", iteration.residual},
          {"seconds", iteration.seconds}, {"is_mixed", iteration.precision == Precision::mixed}};
}

const char* named_text(const Report& report, std::string_view name) {
  const std::size_t dot = name.find('.');
  const Value value = look_up(report, name.substr(0, dot));
  if (dot == std::string_view::npos) {
    return std::holds_alternative<const char*>(value) ? std::get<const char*>(value) : nullptr;
  }
  const auto* list = std::get_if<ResultSpec::Texts>(&value);
  const auto item = number_in<std::size_t>(name.substr(dot + 1));
  return list != nullptr && item && *item < list->size() ? (*list)[*item].c_str() : nullptr;
}

}  // namespace tercet
