// The hot loops, as a table of functions. They are compiled once per instruction set, so only
// plain pointers cross this boundary. Each runs on the calling thread.
#pragma once

#include <cstddef>

// MinGW does not align the stack for AVX (GCC bug 54412).
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32) && !defined(COREGP_NO_DISPATCH)
#define COREGP_DISPATCH 1
#else
#define COREGP_DISPATCH 0
#endif

namespace coregp {

enum class Transpose { no, yes };

// A column-major matrix that someone else owns.
template <typename Scalar>
struct Strided {
  Scalar* data;
  std::ptrdiff_t rows;
  std::ptrdiff_t cols;
  std::ptrdiff_t stride;
};
using Input = Strided<const double>;
using Output = Strided<double>;

struct Operand {
  Input matrix;
  Transpose transpose;
};

struct Routines {
  // C += scale op(A) op(B); at most one operand is transposed.
  void (*general)(double scale, Operand a, Operand b, Output c);
  // The lower triangle of C += scale op(A) op(A)'.
  void (*symmetric)(double scale, Operand a, Output c);
  // X <- X op(L)^-1 for a small lower triangular L, by substitution.
  void (*substitute)(Operand l, Output x);
  // The lower Cholesky factor of a small matrix, in place; false unless positive definite.
  bool (*cholesky)(Output a);

  // Element by element, over n values.
  void (*exp)(std::ptrdiff_t n, double scale, const double* x, double* y);   // y = e^(scale x)
  void (*sqrt)(std::ptrdiff_t n, double scale, const double* x, double* y);  // y = (scale x)^½
  void (*axpy)(std::ptrdiff_t n, double scale, const double* x, double* y);  // y += scale x
  void (*squared_difference)(std::ptrdiff_t n, double from, const double* x, double* y);
  double (*dot)(std::ptrdiff_t n, const double* x, const double* y);
};

// Whether to run the code that was compiled for AVX2.
bool uses_avx2();

// The table for this processor.
const Routines& routines();

const Routines& baseline_routines();
const Routines& avx2_routines();

}  // namespace coregp
