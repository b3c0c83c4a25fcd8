#include <atomic>
#include <bit>

#include "backend/adjoint_pass.hpp"
#include "backend/cpu/cpu_device.hpp"
#include "backend/cpu/vector.hpp"
#include "base/vector_clones.hpp"

namespace tercet::cpu {
namespace {

struct alignas(64) Lock {
  std::atomic_flag flag;
};

std::array<Lock, 4093> locks;

struct OneThread {
  static constexpr int side = cpu_granule;
  using Lanes = Vector<double, side>;
  static constexpr int size = 1;
  static int first() { return 0; }
  static void wait() {}

  /// An item's patches lie too far apart for the hardware to foresee them.
  static void expect(const double* values) {
    for (int n = 0; n < side * side; n += 64 / sizeof(double)) __builtin_prefetch(values + n);
  }

  /// Under one of many locks, which costs all lines what an atomic sum would cost each value. Sums
  /// that overlap begin at one place.
  template <class Values, std::size_t Lines>
  static void add(double* sums, const std::array<Values, Lines>& lines) {
    std::atomic_flag& lock = locks[std::bit_cast<std::uintptr_t>(sums) / 64 % locks.size()].flag;
    while (lock.test_and_set(std::memory_order_acquire)) continue;
    for (const Values& line : lines) {
      (Values(sums) + line).store(sums);
      sums += Values::length;
    }
    lock.clear(std::memory_order_release);
  }
};

template <Form F>
[[gnu::flatten]] TERCET_ALL_VECTOR_CLONES void run_item(const AdjointPass& pass, Index item) {
  AdjointCube<F, OneThread> cube;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  cube.run(pass, item);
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
