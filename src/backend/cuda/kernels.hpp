#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <span>

#include "backend/orbitals.hpp"
#include "backend/subtask.hpp"
#include "backend/vertex.hpp"
#include "device/device.hpp"
#include "device/profiles.hpp"
#include "passes/packet.hpp"

namespace tercet {
struct AdjointPass;
}

// The launchers of our kernels, for Element = double and __half.
namespace tercet::cuda {

/// The stream of a device's general arithmetic.
cudaStream_t arithmetic_stream(const Device& gpu);

/// Where the blocks of one energy pass leave their sums for the last of them to add up.
struct PartialSums {
  static constexpr unsigned capacity = 8192;

  std::array<double, capacity> of_block;
  unsigned blocks_done;  ///< Zero between launches.
};

template <class Element>
struct EnergyPass {
  Subtask subtask;
  OrbitalTable table;
  int channel;  ///< Of the conjugated W: 0 if it is Z's, 1 if it is the next.
  std::byte* pool;
  const Element* products;  ///< From Z's channel on.
  const RealOf<Element>* orbitals;
  PartialSums* sums;  ///< Two: for the energy and for its gross.
  double* energy;     ///< The subtask's energy is added to it.
  double* gross;
};

/// `terms` are those of Z − W: the table's, or 0.
template <class Element>
void launch_energy(Form form, int terms, const EnergyPass<Element>& pass, int multiprocessors,
                   cudaStream_t stream);

/// Stores those of `packets`, which lie in pinned memory, that belong in the pool.
template <class Element>
void launch_store(std::span<const Packet> packets, std::byte* pool, cudaStream_t stream);

template <class Element>
void launch_round(std::span<const double> values, Element* rounded, cudaStream_t stream);

template <class Element>
void launch_pack(const VertexWork& work, const double* integrals, double scale, std::byte* pool,
                 cudaStream_t stream);

void launch_walk(const passes::Walk& walk, cudaStream_t stream);
void launch_adjoint(const AdjointPass& pass, cudaStream_t stream);

/// Throws DeviceError if this build has no code for the current GPU.
void check_kernels_load();

}  // namespace tercet::cuda
