#pragma once

// The kernels are written once, on the compiler's vector types, and always inlined into a function
// that names an instruction set. Vectors go by reference, as their calling convention varies.
namespace tercet::cpu {

template <class Real, int Lanes>
struct VectorOf {
  using Value [[gnu::vector_size(sizeof(Real) * Lanes)]] = Real;
  using InMemory
      [[gnu::vector_size(sizeof(Real) * Lanes), gnu::aligned(sizeof(Real)), gnu::may_alias]] = Real;
};

template <class Real, int Lanes>
using Vector = typename VectorOf<Real, Lanes>::Value;

/// The elements at `memory` as a vector.
template <int Lanes, class Real>
[[gnu::always_inline]] inline const typename VectorOf<Real, Lanes>::InMemory& vector_at(
    const Real* memory) {
  return *static_cast<const typename VectorOf<Real, Lanes>::InMemory*>(
      static_cast<const void*>(memory));
}

template <int Lanes, class Real>
[[gnu::always_inline]] inline void store(Real* memory, const Vector<Real, Lanes>& vector) {
  *static_cast<typename VectorOf<Real, Lanes>::InMemory*>(static_cast<void*>(memory)) = vector;
}

}  // namespace tercet::cpu
