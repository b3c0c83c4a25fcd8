#pragma once

#include <memory>
#include <string_view>

#include "context/context.hpp"
#include "input/source.hpp"
#include "tensor/arrangement.hpp"
#include "theory/indices.hpp"

// What a source asks of the theory's tensors, before any of it is read.
namespace tercet::solver {

/// The length of Q that `Workspace::import` needs for a source's vertex.
Index auxiliary_length(const Source& source);
/// Whether the integrals of its vertex are complex.
bool has_full_grid(const Source& source);
/// Whether any of these is, of which the vertex stands for its integrals.
bool any_is_complex(const Source& source, std::initializer_list<Tensor> roles);
/// Whether the amplitudes that the solvers give for a source are complex.
bool has_complex_amplitudes(const Source& source);

/// The indices of a program, and where its tensors lie.
struct Planned {
  std::shared_ptr<const theory::Indices> indices;
  std::shared_ptr<const tensor::Arrangement> arrangement;
  bool spills_to_disk = false;
};

/// Of the doubles, for their shares to be even.
constexpr Index blocks_per_rank = 16;

/// The tiles do not depend on the memory, so all programs of a run share their blocks' owners.
/// Throws InputError if the labels cut the orbitals into too many blocks.
std::shared_ptr<const theory::Indices> indices_of(const Source& source, const Labels& labels,
                                                  bool is_complex, const Machine& machine);

/// On the disk too if it must, and if the device reaches that. Throws MemoryError about `name`.
Planned arrange(std::shared_ptr<const theory::Indices> indices, const tensor::Program& program,
                const Machine& machine, std::string_view name);

/// Memory for the working tensors or the results. Collective.
inline Pool take(Context& context, const Planned& plan, tensor::Arrangement::Bytes bytes) {
  return context.take(bytes.pool, bytes.host, plan.spills_to_disk && bytes.host > 0);
}

}  // namespace tercet::solver
