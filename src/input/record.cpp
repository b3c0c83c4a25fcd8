#include "input/record.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <variant>

#include "input/yaml.hpp"

namespace tercet {
namespace {

struct RecordSpec {
  template <class... Types>
  using MemberOf = std::variant<Types Calculation::*...>;

  const char* key;
  MemberOf<std::string, std::optional<Index>, std::optional<double>, bool, std::vector<std::string>>
      member;
};

constexpr auto record_specs = std::to_array<RecordSpec>({
    {"cells", &Calculation::cells},
    {"method", &Calculation::method},
    {"solveCcsd", &Calculation::solve_ccsd},
    {"warnings", &Calculation::warnings},
    {"program", &Calculation::program},
    {"molecule", &Calculation::molecule},
    {"basis", &Calculation::basis},
    {"frozen", &Calculation::frozen},
    {"pointGroup", &Calculation::point_group},
    {"fnoEnergy", &Calculation::energy_fno},
    {"ccsdTolerance", &Calculation::ccsd_tolerance},
    {"ccsdError", &Calculation::ccsd_error},
    {"ccsdHasFockTerm", &Calculation::ccsd_has_fock_term},
    {"ccsdEnergy", &Calculation::energy_ccsd},
    {"scfEnergy", &Calculation::energy_scf},
    {"t1Diagnostic", &Calculation::t1_diagnostic},
});

constexpr Index max_cells = 2'147'483'647;
constexpr std::size_t max_warnings = 100;

void read(const Field& field, std::string& value) { value = field.is_text() ? field.text() : ""; }
void read(const Field& field, std::optional<double>& value) { value = field.number(); }
void read(const Field& field, bool& value) { value = field.flag(); }

void read(const Field& field, std::optional<Index>& value) {
  value = field.whole_number(1, max_cells);
}

void read(const Field& field, std::vector<std::string>& values) {
  for (const Field& item : field.items(max_warnings)) values.push_back(item.text());
}

void read(const Field& field, const RecordSpec& spec, Calculation& calculation) {
  std::visit([&](auto member) { read(field, calculation.*member); }, spec.member);
  // A text for the log may be passed over if it is none, but not one that chooses the energy.
  if (spec.member == decltype(spec.member)(&Calculation::method)) calculation.method = field.text();
}

void write(std::ostream& out, const std::string& text) { out << std::quoted(one_line(text)); }
void write(std::ostream& out, bool value) { out << (value ? "true" : "false"); }

template <class Number>
void write(std::ostream& out, const std::optional<Number>& value) {
  if (value) out << fmt::to_string(*value);
}

void write(std::ostream& out, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) write(out << "\n- ", text);
}

}  // namespace

void set_recorded(Calculation& calculation, std::string_view key, std::string_view text) {
  const auto* spec = std::ranges::find(record_specs, key, &RecordSpec::key);
  if (spec == record_specs.end()) throw InputError(fmt::format("a record has no key '{}'", key));
  YAML::Node node{std::string(text)};
  if (std::holds_alternative<std::vector<std::string> Calculation::*>(spec->member)) {
    node = YAML::Node(YAML::NodeType::Sequence);
    std::istringstream lines{std::string(text)};
    for (std::string line; std::getline(lines, line);) node.push_back(line);
  }
  read(Field("the record", node, key), *spec, calculation);
}

Calculation read_calculation(const std::filesystem::path& file) {
  const std::string name = file.string();
  const YAML::Node root = parse_yaml(read_yaml(file), name);
  Calculation calculation;
  if (root.IsSequence()) return calculation;  // A cc4s input of that name.
  if (!root.IsMap() || root.size() == 0) {
    throw InputError(name +
                     ": found no keys, expected the record of the calculation; copy it again");
  }
  for (const RecordSpec& spec : record_specs) {
    if (const auto field = Field(name, root, "").find(spec.key)) read(*field, spec, calculation);
  }
  return calculation;
}

std::string record_text(const Calculation& calculation) {
  std::ostringstream out;
  for (const RecordSpec& spec : record_specs) {
    const auto add = [&](auto member) {
      if (calculation.*member == Calculation().*member) return;
      write(out << spec.key << ": ", calculation.*member);
      out << '\n';
    };
    std::visit(add, spec.member);
  }
  return out.str();
}

}  // namespace tercet
