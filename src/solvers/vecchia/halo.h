// The data just outside a leaf, which its predictions use beside its own.
//
// Given the leaf's knots, a new point is conditioned on these too, under the true covariance. That
// restores what the knots fail to carry across a nearby cut.
#pragma once

#include "solvers/vecchia/tree.h"

namespace coregp::vecchia {

// The leaf's points and the nearest others with positive `noise`, in increasing order.
Indices with_halo(const Tree& tree, const Points& points, const Vector& noise, const Cell& leaf);

}  // namespace coregp::vecchia
