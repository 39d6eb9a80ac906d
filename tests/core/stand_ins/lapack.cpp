// Stands in for R's LAPACK. The package's own routines then do all the work, but for the roots of
// the secular equation, which are found here slowly by bisection.
#include "linalg/lapack.h"

#include <cmath>
#include <stdexcept>

namespace coregp::lapack {
namespace {

[[noreturn]] void refuse() { throw std::logic_error("This routine needs R's LAPACK."); }

// 1 + rho Σ z² / (d - x) at x = origin + shift. It rises between its poles.
double secular(const RankOneUpdate& matrix, const double origin, const double shift) {
  double sum = 1;
  for (Size i = 0; i < matrix.size; ++i) {
    sum += matrix.rho * matrix.z[i] * matrix.z[i] / ((matrix.d[i] - origin) - shift);
  }
  return sum;
}

}  // namespace

bool is_tuned() { return false; }
bool is_preferred(double /*flops*/) { return false; }
void general(double /*scale*/, Operand /*a*/, Operand /*b*/, Output /*c*/) { refuse(); }
void symmetric(double /*scale*/, Operand /*a*/, Output /*c*/) { refuse(); }
void solve_right(Operand /*l*/, Output /*x*/) { refuse(); }
void multiply_left(Operand /*l*/, Output /*x*/) { refuse(); }
bool cholesky(Output /*a*/) { refuse(); }

double secular_root(const RankOneUpdate& matrix, const Size k, double* gaps) {
  // Measured from the nearer pole, even the least gap keeps all its digits.
  const bool is_last = k + 1 == matrix.size;
  const double reach = is_last ? 2 * matrix.rho : (matrix.d[k + 1] - matrix.d[k]) / 2;
  const bool is_from_below = is_last || secular(matrix, matrix.d[k], reach) >= 0;
  const double origin = matrix.d[is_from_below ? k : k + 1];
  double low = is_from_below ? 0 : -reach;
  double high = is_from_below ? reach : 0;
  double shift = (low + high) / 2;
  while (low < shift && shift < high) {
    (secular(matrix, origin, shift) < 0 ? low : high) = shift;
    shift = (low + high) / 2;
  }
  for (Size i = 0; i < matrix.size; ++i) gaps[i] = (matrix.d[i] - origin) - shift;
  if (matrix.size == 1) gaps[0] = 1;
  if (matrix.size == 2) {
    for (const Size i : {0, 1}) gaps[i] = matrix.z[i] / gaps[i];
    const double norm = std::hypot(gaps[0], gaps[1]);
    for (const Size i : {0, 1}) gaps[i] /= norm;
  }
  return origin + shift;
}

}  // namespace coregp::lapack
