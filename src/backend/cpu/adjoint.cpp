#include "backend/adjoint_pass.hpp"
#include "backend/cpu/cpu_device.hpp"
#include "base/vector_clones.hpp"

namespace tercet::cpu {
namespace {

struct OneThread {
  static constexpr int size = 1;
  static int first() { return 0; }
  static void wait() {}
  static void add(double& sum, double value) {
#pragma omp atomic
    sum += value;
  }
};

template <Form F>
[[gnu::flatten]] TERCET_ALL_VECTOR_CLONES void run_item(const AdjointPass& pass, Index item) {
  AdjointCube<F, cpu_granule> cube;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  cube.run(pass, item, OneThread{});
}

}  // namespace

void differentiate(const AdjointPass& pass) {
  const auto run = pass.form == Form::closed_shell ? run_item<Form::closed_shell>
                                                   : run_item<Form::antisymmetric>;
  // Each thread has other orbitals than the rest, so that their sums rarely meet.
#pragma omp parallel for schedule(static)
  for (Index item = 0; item < pass.items(); ++item) run(pass, item);
}

}  // namespace tercet::cpu
