// The BLAS and LAPACK that R was built with, and the choice between them and the package's own
// routines. Call these from the session's thread only: the library may have threads of its own.
#pragma once

#include "linalg/routines.h"

namespace coregp::lapack {

// Whether R's BLAS is a tuned one, not the reference implementation.
bool is_tuned();

// Whether an operation of this many flops should go to R's BLAS.
bool is_preferred(double flops);

void general(double scale, Operand a, Operand b, Output c);
void symmetric(double scale, Operand a, Output c);
void solve_right(Operand l, Output x);
void multiply_left(Operand l, Output x);
bool cholesky(Output a);

// Overwrites the symmetric `a`, given by its lower triangle, with its eigenvectors, in increasing
// order of eigenvalue.
void symmetric_eigen(Output a, double* values);

}  // namespace coregp::lapack
