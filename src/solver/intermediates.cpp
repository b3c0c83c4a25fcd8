#include "solver/intermediates.hpp"

#include "theory/ct.hpp"
#include "trace/range.hpp"

namespace tercet::solver {
namespace {

constexpr std::string_view of_ct = "the (cT) intermediates";

struct CtPlan {
  CtPlan(const Source& source, const Labels& labels, const Machine& machine)
      : from_vertex(!source.find(Tensor::dressed_ppph)),
        indices(indices_of(source, labels, has_complex_intermediates(source), machine)),
        ct(*indices, from_vertex),
        planned(arrange(indices, {{ct.table}, ct.input, {ct.vvvo, ct.j_hhhp}}, machine, of_ct)) {}

  bool from_vertex;
  std::shared_ptr<const theory::Indices> indices;
  theory::Ct ct;
  Planned planned;
};

void import_all(Source& source, const CtPlan& plan, Workspace& workspace) {
  const theory::Ct& ct = plan.ct;
  const Labels labels = read_labels(source);
  const auto import = [&](Tensor role, const tensor::BlockTensor& tensor) {
    workspace.import(source, role, labels, std::array{as_input(role, tensor)});
  };
  import(Tensor::t1, ct.t1);
  import(Tensor::t2, ct.t2);
  if (plan.from_vertex) return workspace.import(source, ct.vertex);
  import(Tensor::dressed_phpp, ct.vvov);
  import(Tensor::dressed_hhhp, ct.ooov);
  import(Tensor::dressed_ppph, ct.vvvo);
  import(Tensor::dressed_hphh, ct.oovo);
  workspace.import(source, Tensor::v_pphh, labels,
                   std::array{Destination{ct.ovov("iajb"), "abij", {.conjugates = true}}});
}

}  // namespace

bool has_complex_intermediates(const Source& source) {
  using enum Tensor;
  return source.find(dressed_ppph)
             ? any_is_complex(
                   source, {t1, t2, v_pphh, dressed_hhhp, dressed_hphh, dressed_phpp, dressed_ppph})
             : any_is_complex(source, {t1, t2, vertex});
}

Planned plan_intermediates(const Source& source, const Labels& labels, const Machine& machine) {
  return CtPlan(source, labels, machine).planned;
}

std::unique_ptr<Computed> with_intermediates(Source& source, const Labels& labels,
                                             Context& context) {
  const trace::Range range("intermediates");
  const Machine machine = context.machine();
  std::optional<CtPlan> plan;
  context.comm().together(of_ct, [&] { plan.emplace(source, labels, machine); });
  const tensor::Arrangement& arrangement = *plan->planned.arrangement;
  auto results = std::make_unique<Computed>(
      source, plan->planned,
      std::map<Tensor, tensor::BlockTensor>{{Tensor::j_hhhp, plan->ct.j_hhhp},
                                            {Tensor::j_ppph, plan->ct.vvvo}},
      context);
  const Pool pool = take(context, plan->planned, arrangement.working);
  Workspace workspace(*plan->indices, arrangement, {pool.memory(), results->memory()},
                      context.device(), &context.transport(), context.comm());
  context.comm().together(of_ct, [&] { import_all(source, *plan, workspace); });
  workspace.run(plan->ct.table);
  context.device().wait();
  return results;
}

}  // namespace tercet::solver
