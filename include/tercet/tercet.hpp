#pragma once

#include <mpi.h>

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tercet/calculation.hpp"
#include "tercet/error.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

namespace tercet {

class Context;

inline namespace api {

/// One number for each index of a tensor.
using Shape = std::vector<std::int64_t>;

/// A whole tensor on each rank, in host memory or, in a build with CUDA, in a GPU's. tercet never
/// writes to it.
template <class Scalar>
struct Array {
  const Scalar* data = nullptr;
  Shape shape;
  Shape strides{};  ///< In elements, of any sign. Empty: the first index runs fastest.
};
template <class Scalar>
Array(const Scalar*, Shape, Shape = {}) -> Array<Scalar>;

/// A part of a tensor, counted from 0. Indices that the tensor lacks have begin 0 and extent 1.
struct Block {
  std::array<std::int64_t, 4> begin{};
  std::array<std::int64_t, 4> extent{};
};

/// A tensor that the caller hands over a block at a time.
template <class Scalar>
struct Callback {
  /// Writes the block's elements, with no gaps. It runs on the caller's thread. Any rank may ask
  /// for any block at any time, so it must not wait for a matching call on another rank.
  std::function<void(const Block& block, Scalar* values)> fill;
  Shape shape;
  bool row_major = false;  ///< The last index runs fastest in `values`. Otherwise the first does.
};

/// An `Array<int>` is for the group and the labels.
using InputTensor = std::variant<std::monostate, Array<double>, Array<std::complex<double>>,
                                 Callback<double>, Callback<std::complex<double>>, Array<int>>;

/// Room in host memory for a whole tensor, the first index fastest. A complex element is two
/// doubles.
struct OutputTensor {
  double* data = nullptr;
  std::int64_t doubles = 0;
};

/// The tensors, in atomic units. i j k are occupied orbitals and a b c virtual ones.
struct Input {
  InputTensor eps_h;  ///< [i], real
  InputTensor eps_p;  ///< [a], real
  InputTensor t1;     ///< [a,i]
  InputTensor t2;     ///< [a,b,i,j]

  // The three integrals, or the vertex, or both.
  InputTensor v_pphh;  ///< ⟨ab|ij⟩ as [a,b,i,j]
  InputTensor v_hhhp;  ///< ⟨ij|ka⟩ as [i,j,k,a]
  InputTensor v_ppph;  ///< ⟨ab|ci⟩ as [a,b,c,i]
  InputTensor vertex;  ///< Γ[G,p,q] over all orbitals, the occupied first
  /// ⟨pq|sr⟩ = Re Σ conj(Γ[G,p,s]) Γ[G,q,r], as always for a real vertex.
  /// Otherwise it is Σ conj(Γ[G,s,p]) Γ[G,q,r].
  bool half_grid = false;

  InputTensor j_hhhp;   ///< For `Options::ct`: [i,j,k,a]
  InputTensor j_ppph;   ///< For `Options::ct`: [a,b,c,i]
  InputTensor fock_ph;  ///< Optional: the Fock matrix's block [a,i]

  /// The orbitals are spin orbitals, and t2 and the three integrals are antisymmetrised.
  bool spin_orbitals = false;
  /// Tensors by the names that they have in C: the spin blocks of an unrestricted run, such as
  /// "t2_ab", and "fock_hh", "fock_pp", "l1", "l2", "projector", "group", "labels_h" and
  /// "labels_p". With labels, a tensor of four indices whose shape has one number is packed: it
  /// holds only the blocks that they allow.
  std::map<std::string, InputTensor> named{};

  Calculation calculation{};
  /// Where these or their spin blocks go: "t1", "t2", "l1" and "l2" if the run solves for them,
  /// converged or not, and "d_fock" and "d_vertex" with `Options::derivatives`.
  std::map<std::string, OutputTensor> outputs{};

  InputTensor& operator[](const std::string& name) { return named[name]; }
};

/// Keeps the GPU and NCCL open between the calls that are given it, but not the pool. Each rank may
/// drop its own at any time, even after MPI_Finalize.
__attribute__((visibility("default"))) std::shared_ptr<Context> make_context();

/// Computes the triples energy. Collective over `comm`: all ranks describe the same input, pass the
/// same options and get the same report. With MPI_COMM_NULL it runs alone, and MPI need not have
/// started. An exception from a callback or from `observer` becomes an InputError on all ranks.
__attribute__((visibility("default"))) Report triples(const Input& input,
                                                      const Options& options = {},
                                                      MPI_Comm comm = MPI_COMM_NULL,
                                                      const Observer& observer = {},
                                                      const std::shared_ptr<Context>& context = {});

}  // namespace api
}  // namespace tercet
