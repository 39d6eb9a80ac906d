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

// diag(d) + rho z z', with d strictly increasing, |z| <= 1 and rho > 0.
struct RankOneUpdate {
  Size size;
  const double* d;
  const double* z;
  double rho;
};
// Its eigenvalue k, from the smallest. `gaps` gets d less that value or, up to size 2, the
// eigenvector. This uses no BLAS, so any thread may call it.
double secular_root(const RankOneUpdate& matrix, Size k, double* gaps);

}  // namespace coregp::lapack
