#pragma once

#include "backend/cpu/kernels.hpp"
#include "backend/fragment_pass.hpp"

// The two halves of a fragment's energy pass, for Real = double and float.
namespace tercet::cpu {

template <class Real>
void keep_w(Form form, const Subtask& subtask, const Operands<Real>& operands, Real* kept);

template <class Real>
void add_share(Form form, const FragmentPass<Real>& pass, double& energy, double& gross);

}  // namespace tercet::cpu
