#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "device/buffer.hpp"
#include "device/operations.hpp"
#include "device/profile.hpp"
#include "tercet/options.hpp"

namespace tercet {

namespace host {
class ScratchFile;
}

namespace passes {
struct Walk;
}

struct DeviceInfo {
  std::string name;
  bool is_gpu = false;
  int visible = 1;            ///< The devices of its kind that this process sees.
  std::array<char, 16> id{};  ///< Equal for ranks that share a GPU.
};

/// The memory of one sweep on one rank.
struct Memory {
  std::byte* pool = nullptr;
  std::byte* host_tier = nullptr;
  host::ScratchFile* scratch = nullptr;  ///< If the host tier is its data.
};

/// What one rank computes on: a GPU, or its share of a CPU.
class Device {
 public:
  Device() = default;
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] virtual DeviceInfo info() const = 0;
  /// What the planner needs to know of it, on a rank with so many threads.
  [[nodiscard]] virtual Profile profile(int threads) const = 0;
  /// Free bytes, for all ranks that use the device.
  [[nodiscard]] virtual Index free_memory() const = 0;

  /// A GPU is current on the thread that opened it until `suspend`, which gives the caller back its
  /// own. `resume` makes it current on any thread, unless someone has reset it since it opened.
  virtual void suspend() {}
  virtual bool resume() { return true; }

  /// Zeros in the device's memory. Throws MemoryError.
  virtual Buffer allocate(Index bytes) = 0;
  /// Zeros in host memory that the device reaches at full speed. Throws MemoryError.
  virtual Buffer allocate_host(Index bytes) = 0;

  /// Between any two kinds of memory, on any thread. It does not wait for a back end's computation.
  virtual void copy(std::byte* to, const std::byte* from, Index bytes) = 0;
  /// Likewise, but on the thread that opened the device, and it may return at once.
  virtual void start_copy(std::byte* to, const std::byte* from, Index bytes) = 0;
  virtual void finish_copies() = 0;

  // These run in the order of their calls, on the device's memory or that from `allocate_host`,
  // and may return at once. The copies above do not wait for them.
  /// No two of the boxes may write one place.
  virtual void reorder(std::span<const Reorder> boxes) = 0;
  virtual void multiply(const Product& product) = 0;
  /// Waits for its result.
  virtual double dot(const double* x, const double* y, Index count) = 0;
  /// From `allocate_host`'s memory into the device's.
  virtual void upload(std::byte* to, const std::byte* from, Index bytes) { copy(to, from, bytes); }
  virtual void walk(const passes::Walk& walk) = 0;
  [[nodiscard]] virtual bool is_idle() const { return true; }
  virtual void wait() {}
};

std::unique_ptr<Device> open_cpu(CpuGemm gemm = CpuGemm::automatic);

/// Whether this build has the CUDA back end.
bool built_with_cuda();

/// False only without CUDA, a driver or a device: a GPU that is there but broken counts.
bool has_gpu();

/// The calling thread's, if it has set one.
std::optional<int> current_gpu();

/// For a program that has chosen no GPU, where MPI may have made one current as it started.
void unset_current_gpu();

/// The GPU that `host::choose_gpu` picks. Throws DeviceError, saying why there is none.
std::unique_ptr<Device> open_gpu(int local_rank, std::optional<int> asked = {});

}  // namespace tercet
