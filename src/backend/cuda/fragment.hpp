#pragma once

#include "backend/cuda/kernels.hpp"
#include "backend/fragment_pass.hpp"

// The two halves of a fragment's energy pass, for Element = double and __half.
namespace tercet::cuda {

template <class Element>
void launch_keep_w(Form form, const Subtask& subtask, const Element* products, Element* kept,
                   Index no, cudaStream_t stream);

/// The last three pointers are as in EnergyPass.
template <class Element>
void launch_share(Form form, const FragmentPass<Element>& pass, PartialSums* sums, double* energy,
                  double* gross, cudaStream_t stream);

}  // namespace tercet::cuda
