// Cholesky factors and what follows from them. All work in place on the lower triangle and never
// touch the upper one.
#pragma once

#include <stdexcept>

#include "linalg/matrix.h"
#include "linalg/products.h"

namespace coregp {

struct NotPositiveDefinite : std::runtime_error {
  NotPositiveDefinite() : std::runtime_error("The covariance matrix is not positive definite.") {}
};

// A pivot below this share of its diagonal entry is rounding error.
constexpr double kSmallestPivot = 1e-14;

// A <- L, where A = L L'. Returns log|A|, or throws NotPositiveDefinite.
double cholesky(MatrixView a);

// X <- X L^-1 or X L^-T, for `l` the lower triangular L or transposed(L).
void solve_right(const Factor& l, MatrixView x);

// X <- L^-1 X or L^-T X.
void solve_left(const Factor& l, MatrixView x);

// X <- L X or L' X.
void multiply_left(const Factor& l, MatrixView x);

// L <- L^-1.
void invert_triangle(MatrixView l);

// M <- M' M, for a lower triangular M. After invert_triangle() this completes A^-1.
void square_triangle(MatrixView m);

// A^-1, whole, for a positive definite A.
Matrix inverse(Matrix a);

}  // namespace coregp
