// The hot loops, as a table of functions. They are compiled once per instruction set, so only
// plain pointers cross this boundary. Each runs on the calling thread.
#pragma once

#include <cstddef>

// On Windows, older versions of GCC cannot save the registers of AVX-512 (GCC bug 65782).
#if defined(_WIN32) && !defined(__clang__) && __GNUC__ < 10
#define COREGP_DISPATCH 0
#elif defined(__x86_64__) && defined(__GNUC__) && !defined(COREGP_NO_DISPATCH)
#define COREGP_DISPATCH 1
#else
#define COREGP_DISPATCH 0
#endif

namespace coregp {

using Size = std::ptrdiff_t;

// The doubles in one Pack (see pack.h).
constexpr Size kPack = 4;

enum class Transpose { no, yes };

// A column-major matrix that someone else owns.
template <typename Scalar>
struct Strided {
  Scalar* data;
  Size rows;
  Size cols;
  Size stride;
};
using Input = Strided<const double>;
using Output = Strided<double>;

struct Operand {
  Input matrix;
  Transpose transpose;
};

// One array of a weighted sum, and a list of them.
struct Summand {
  double weight;
  const double* values;
};
struct Summands {
  const Summand* first;
  Size count;
};

// The largest triangle that the routines take, and the depth of the slices of a product.
constexpr Size kMostDepth = 192;

// Keeps 1 / distance finite at zero, where it is multiplied by a zero difference.
constexpr double kTinyDistance = 1e-100;

struct Routines {
  // C += scale op(A) op(B), and the same on and below the diagonal only.
  void (*general)(double scale, Operand a, Operand b, Output c);
  void (*lower)(double scale, Operand a, Operand b, Output c);
  // As general(), for a C with one row or one column.
  void (*thin)(double scale, Operand a, Operand b, Output c);
  // y += A x, for the share of a symmetric A that some leading columns of its lower triangle give.
  void (*symmetric)(Input columns, const double* x, double* y);
  // X <- op(L) X and X <- X op(L)^-1, for a lower triangular L.
  void (*triangular)(Operand l, Output x);
  void (*substitute)(Operand l, Output x);
  // The lower Cholesky factor of a small matrix, in place; false unless positive definite.
  bool (*cholesky)(Output a);

  // Element by element, over n values.
  void (*exp)(Size n, double scale, const double* x, double* y);   // y = e^(scale x)
  void (*sqrt)(Size n, double scale, const double* x, double* y);  // y = (scale x)^½
  // y = scale times the Matérn correlation of smoothness 1/2, 3/2 or 5/2 at the squared distance x,
  // and slope = dy/dx.
  void (*matern)(int two_nu, Size n, double scale, const double* x, double* y, double* slope);
  void (*multiply)(Size n, double scale, const double* a, const double* b, double* y);
  // y = Σ weight values, or `most` if that is less.
  void (*weighted_sum)(Size n, Summands summands, double most, double* y);
  void (*axpy)(Size n, double scale, const double* x, double* y);  // y += scale x
  void (*squared_difference)(Size n, double from, const double* x, double* y);
  double (*dot)(Size n, const double* x, const double* y);
};

enum class Instructions { baseline, avx2, avx512 };

// The widest that both the processor and the session allow.
Instructions instructions();

// The table for this processor.
const Routines& routines();

const Routines& avx2_routines();
const Routines& avx512_routines();

}  // namespace coregp
