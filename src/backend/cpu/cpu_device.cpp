#include "backend/cpu/cpu_device.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "backend/cpu/arithmetic.hpp"
#include "base/blas.hpp"
#include "base/text.hpp"
#include "host/memory.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const cpu::Kernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] DeviceInfo info() const override {
    DeviceInfo info;
    info.name = has_sliver_kernel() ? std::string(kernels_.name) + " kernel" : blas::description();
    return info;
  }

  [[nodiscard]] Profile profile(int threads) const override {
    return cpu_profile(threads, has_sliver_kernel());
  }

  [[nodiscard]] Index free_memory() const override { return host::free_memory(); }

  /// Fresh pages are zero, and each lands near the thread that first writes it.
  Buffer allocate(Index bytes) override {
    if (bytes == 0) return {};
    const auto size = static_cast<std::size_t>(bytes);
    // A load of many small blocks would spend its time on mapping pages.
    if (bytes < MiB / 8) {
      static constexpr std::align_val_t aligned{pool_alignment};
      return {new (aligned) std::byte[size](),
              [](std::byte* data) { operator delete[](data, aligned); }};
    }
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
      throw MemoryError("not enough memory: the system refused " + size_text(bytes));
    }
    // Huge pages spare the GEMMs misses in the TLB, but cost a small job more to clear than that.
    if (bytes > 64 * MiB) madvise(memory, size, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(memory), [size](std::byte* data) { munmap(data, size); }};
  }
  Buffer allocate_host(Index bytes) override { return allocate(bytes); }

  void copy(std::byte* to, const std::byte* from, Index bytes) override {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
  void start_copy(std::byte* to, const std::byte* from, Index bytes) override {
    copy(to, from, bytes);
  }
  void finish_copies() override {}

  void reorder(std::span<const Reorder> boxes) override { cpu::reorder(boxes); }
  void multiply(const Product& product) override { cpu::multiply(product, kernels_.fp64); }
  double dot(const double* x, const double* y, Index count) override {
    return cpu::dot(x, y, count);
  }
  void walk(const passes::Walk& walk) override { cpu::walk(walk); }

  [[nodiscard]] const cpu::Kernels& kernels() const { return kernels_; }

 private:
  [[nodiscard]] bool has_sliver_kernel() const { return kernels_.fp64.multiply != nullptr; }

  cpu::Kernels kernels_;
};

}  // namespace

std::unique_ptr<Device> cpu::open_with(const Kernels& kernels) {
  return std::make_unique<CpuDevice>(kernels);
}

const cpu::Kernels& cpu::kernels_of(const Device& device) {
  return dynamic_cast<const CpuDevice&>(device).kernels();
}

std::unique_ptr<Device> open_cpu(CpuGemm gemm) {
  cpu::Kernels kernels = cpu::usable_kernels().front();
  if (gemm == CpuGemm::blas) {
    kernels.fp64.multiply = nullptr;
    kernels.fp32.multiply = nullptr;
  }
  return cpu::open_with(kernels);
}

}  // namespace tercet
