#include "solver/lambda.hpp"

#include "trace/range.hpp"

namespace tercet::solver {

Lambda::Lambda(const LambdaPlan& plan, Source& source, const checks::OrbitalInput& input,
               Context& context, Seed* seed)
    : FixedPoint(plan, plan.equations.ccsd, plan.equations.l, {Tensor::l1, Tensor::l2}, source,
                 input, context),
      lambda_(plan.equations) {
  const trace::Range range("Lambda's intermediates");
  import(x_.t, {Tensor::t1, Tensor::t2});
  if (seed != nullptr) seed->add_to(workspace_, lambda_);
  workspace_.run(lambda_.intermediates);
  residuals_ = workspace_.prepare(lambda_.residuals);
}

double Lambda::signature() { return dot(x_.t, x_.t) + dot(lambda_.d_t, lambda_.d_t) + norm(); }

std::optional<FixedPoint::Outcome> Lambda::find_residual(bool /*is_low*/, const Stop& should_stop) {
  const trace::Range range("Lambda iteration");
  return run(residuals_, should_stop) ? std::optional(Outcome{}) : std::nullopt;
}

void Lambda::differentiate(double factor, const Stop& should_stop) {
  const trace::Range range("derivatives");
  if (!run(workspace_.prepare(lambda_.derivatives), should_stop)) return;
  give(Tensor::d_fock, lambda_.d_fock.blocks(), factor);
  give(Tensor::d_vertex, lambda_.d_vertex.blocks(), factor);
}

void Lambda::give(Tensor role, const std::vector<tensor::BlockTensor>& blocks, double factor) {
  const std::string q = role == Tensor::d_vertex ? "Q" : "";
  std::vector<Destination> from;
  for (const Write how : {Write::assign, Write::add}) {
    auto block = blocks.begin();
    for (const std::string pair : {"ij", "ia", "ai", "ab"}) {
      const std::string order = how == Write::assign ? pair : std::string{pair[1], pair[0]};
      from.push_back({(*block++)(q + pair), q + order, {how, factor / 2}});
    }
  }
  for (const Tensor output : blocks_of(role, source_.sizes().reference))
    workspace_.give(source_, output, from);
}

}  // namespace tercet::solver
