#include "linalg/lapack.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <vector>

#include "linalg/session.h"

#define USE_FC_LEN_T
#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

namespace coregp::lapack {
namespace {

constexpr double kOne = 1;
// Below this, starting the library's threads costs more than it gains.
constexpr double kSmallestFlops = 2e7;
// A whole factorization gains less than a product does, so a narrow lead is not enough.
constexpr double kClearLead = 1.3;
// The reference BLAS runs at under a tenth of our speed, a tuned one at over half.
constexpr double kTunedSpeed = 0.3;

// The sizes of a matrix as Fortran takes them.
struct Shape {
  template <typename Scalar>
  explicit Shape(const Strided<Scalar>& a)
      : rows(static_cast<int>(a.rows)),
        cols(static_cast<int>(a.cols)),
        stride(std::max(1, static_cast<int>(a.stride))) {}
  int rows;
  int cols;
  int stride;
};

const char* flag(const Operand& a) { return a.transpose == Transpose::yes ? "T" : "N"; }

int depth(const Operand& a) {
  return static_cast<int>(a.transpose == Transpose::yes ? a.matrix.rows : a.matrix.cols);
}

double time_product(decltype(&general) product, const std::ptrdiff_t n) {
  const std::vector<double> factor(n * n, 1.0);
  std::vector<double> result(n * n, 0.0);
  const Operand a{{factor.data(), n, n, n}, Transpose::no};
  std::chrono::duration<double> best(1e9);
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    product(1, a, a, {result.data(), n, n, n});
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

double speed_at(const std::ptrdiff_t n) {
  return time_product(routines().general, n) / time_product(general, n);
}

// The speed of R's matrix product over ours, measured once per process.
double relative_speed() {
  static const double over_one_thread = speed_at(320);
  return over_one_thread / settings().threads;
}

}  // namespace

bool is_tuned() {
  // Small enough that no BLAS starts its threads.
  static const bool tuned = speed_at(60) > kTunedSpeed;
  return settings().backend == Backend::lapack || (settings().backend != Backend::eigen && tuned);
}

bool is_preferred(const double flops) {
  if (flops < kSmallestFlops || concurrency() < settings().threads) return false;
  if (settings().backend != Backend::automatic) return settings().backend == Backend::lapack;
  // The library's threads are not ours to limit, so one thread means our own routines.
  return settings().threads > 1 && is_tuned() && relative_speed() > kClearLead;
}

void general(const double scale, const Operand a, const Operand b, const Output c) {
  const Shape left(a.matrix);
  const Shape right(b.matrix);
  const Shape out(c);
  const int inner = depth(a);
  F77_CALL(dgemm)
  (flag(a), flag(b), &out.rows, &out.cols, &inner, &scale, a.matrix.data, &left.stride,
   b.matrix.data, &right.stride, &kOne, c.data, &out.stride FCONE FCONE);
}

void symmetric(const double scale, const Operand a, const Output c) {
  const Shape in(a.matrix);
  const Shape out(c);
  const int inner = depth(a);
  F77_CALL(dsyrk)
  ("L", flag(a), &out.rows, &inner, &scale, a.matrix.data, &in.stride, &kOne, c.data,
   &out.stride FCONE FCONE);
}

void solve_right(const Operand l, const Output x) {
  const Shape in(l.matrix);
  const Shape out(x);
  F77_CALL(dtrsm)
  ("R", "L", flag(l), "N", &out.rows, &out.cols, &kOne, l.matrix.data, &in.stride, x.data,
   &out.stride FCONE FCONE FCONE FCONE);
}

void multiply_left(const Operand l, const Output x) {
  const Shape in(l.matrix);
  const Shape out(x);
  F77_CALL(dtrmm)
  ("L", "L", flag(l), "N", &out.rows, &out.cols, &kOne, l.matrix.data, &in.stride, x.data,
   &out.stride FCONE FCONE FCONE FCONE);
}

bool cholesky(const Output a) {
  const Shape shape(a);
  int info = 0;
  F77_CALL(dpotrf)("L", &shape.rows, a.data, &shape.stride, &info FCONE);
  return info == 0;
}

double secular_root(const RankOneUpdate& matrix, const Size k, double* gaps) {
  const auto size = static_cast<int>(matrix.size);
  const auto which = static_cast<int>(k + 1);
  double root = 0;
  int info = 0;
  F77_CALL(dlaed4)(&size, &which, matrix.d, matrix.z, gaps, &matrix.rho, &root, &info);
  if (info != 0) throw std::runtime_error("An eigendecomposition did not converge.");
  return root;
}

}  // namespace coregp::lapack
