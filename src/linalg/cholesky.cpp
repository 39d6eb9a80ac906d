// Each operation halves its triangle until the pieces are small, so that nearly all the arithmetic
// is in matrix products.
#include "linalg/cholesky.h"

#include <cmath>

#include "linalg/lapack.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr Index kSmall = 24;
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kSmall, kSmall>;

// The size of the leading half, in whole micro-kernel rows.
Index half(const Index n) { return n < 96 ? (n + 8) / 16 * 8 : (n + 24) / 48 * 24; }

// A = [A11 .; A21 A22].
struct Quadrants {
  explicit Quadrants(MatrixView& a, const Index k)
      : a11(a.topLeftCorner(k, k)),
        a21(a.bottomLeftCorner(a.rows() - k, k)),
        a22(a.bottomRightCorner(a.rows() - k, a.rows() - k)) {}
  MatrixView a11;
  MatrixView a21;
  MatrixView a22;
};

// The same for a triangle that may be transposed; `corner` is its off-diagonal block.
struct TriangleParts {
  TriangleParts(const Factor& l, const Index k)
      : first(l.block(0, 0, k, k)),
        corner(l.is_transposed() ? l.block(0, k, k, l.rows() - k) : l.block(k, 0, l.rows() - k, k)),
        second(l.block(k, k, l.rows() - k, l.rows() - k)) {}
  Factor first;
  Factor corner;
  Factor second;
};

void solve_right_by_halves(const Factor& l, MatrixView x,
                           void (*solve)(const Factor&, MatrixView)) {
  const Index k = half(l.rows());
  const TriangleParts parts(l, k);
  MatrixView x1 = x.leftCols(k);
  MatrixView x2 = x.rightCols(l.rows() - k);
  if (l.is_transposed()) {
    solve(parts.first, x1);
    add_product(-1, x1, parts.corner, x2);
    solve(parts.second, x2);
  } else {
    solve(parts.second, x2);
    add_product(-1, x2, parts.corner, x1);
    solve(parts.first, x1);
  }
}

void solve_right_here(const Factor& l, MatrixView x) {
  if (l.rows() <= kMostDepth) return routines().substitute(l.operand(), output_of(x));
  solve_right_by_halves(l, x, solve_right_here);
}

void multiply_left_by_halves(const Factor& l, MatrixView x,
                             void (*multiply)(const Factor&, MatrixView)) {
  const Index k = half(l.rows());
  const TriangleParts parts(l, k);
  MatrixView x1 = x.topRows(k);
  MatrixView x2 = x.bottomRows(l.rows() - k);
  if (l.is_transposed()) {
    multiply(parts.first, x1);
    add_product(1, parts.corner, x2, x1);
    multiply(parts.second, x2);
  } else {
    multiply(parts.second, x2);
    add_product(1, parts.corner, x1, x2);
    multiply(parts.first, x1);
  }
}

void multiply_left_here(const Factor& l, MatrixView x) {
  if (l.rows() <= kMostDepth) return routines().triangular(l.operand(), output_of(x));
  multiply_left_by_halves(l, x, multiply_left_here);
}

void negate(MatrixView a) {
  const auto weighted_sum = routines().weighted_sum;
  for (Index j = 0; j < a.cols(); ++j) {
    const Summand column{-1, &a(0, j)};
    weighted_sum(a.rows(), {&column, 1}, HUGE_VAL, &a(0, j));
  }
}

bool factorize(MatrixView a) {
  const Index n = a.rows();
  if (n <= kSmall) return routines().cholesky(output_of(a));
  const double flops = flops_of(n, n, n) / 3;
  if (flops < kLongestCall && lapack::is_preferred(flops)) return lapack::cholesky(output_of(a));
  Quadrants q(a, half(n));
  if (!factorize(q.a11)) return false;
  solve_right(transposed(q.a11), q.a21);
  add_square(-1, q.a21, q.a22);
  return factorize(q.a22);
}

}  // namespace

double cholesky(MatrixView a) {
  const Vector diagonal = a.diagonal();
  if (!factorize(a)) throw NotPositiveDefinite();
  double log_determinant = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    const double pivot = a(i, i) * a(i, i);
    if (!(pivot > kSmallestPivot * diagonal[i])) throw NotPositiveDefinite();
    log_determinant += std::log(pivot);
  }
  return log_determinant;
}

void solve_right(const Factor& l, MatrixView x) {
  const double flops = flops_of(x.rows(), x.cols(), x.cols());
  if (flops == 0) return;
  const bool use_blas = lapack::is_preferred(flops);
  if (use_blas && (flops < kLongestCall || l.rows() <= kSmall)) {
    check_interrupt();
    return lapack::solve_right(l.operand(), output_of(x));
  }
  // Rows are independent, but with few of them the products in between share out better.
  if (use_blas || l.rows() > (x.rows() < 24 ? kMostDepth : 768)) {
    return solve_right_by_halves(l, x, solve_right);
  }
  const Pieces pieces(x.rows(), flops);
  parallel_for(pieces.count(), flops, [&](const Index piece, int) {
    solve_right_here(l, x.middleRows(pieces.start(piece), pieces.size(piece)));
  });
}

void solve_left(const Factor& l, MatrixView x) {
  // Substitution runs along the rows of X', so with few of them it goes down L's columns instead.
  if (x.cols() >= kPack || l.is_transposed()) {
    Matrix rows = x.transpose();
    solve_right(transposed(l), rows);
    x = rows.transpose();
    return;
  }
  const Input& a = l.operand().matrix;
  const auto axpy = routines().axpy;
  for (Index k = 0; k < x.rows(); ++k) {
    const double* const column = a.data + k * a.stride + k;
    for (Index c = 0; c < x.cols(); ++c) {
      x(k, c) /= column[0];
      axpy(x.rows() - k - 1, -x(k, c), column + 1, &x(k, c) + 1);
    }
  }
}

void multiply_left(const Factor& l, MatrixView x) {
  const double flops = flops_of(x.rows(), x.rows(), x.cols());
  if (flops == 0) return;
  const bool use_blas = lapack::is_preferred(flops);
  if (use_blas && (flops < kLongestCall || l.rows() <= kSmall)) {
    check_interrupt();
    return lapack::multiply_left(l.operand(), output_of(x));
  }
  if (use_blas || l.rows() > (x.cols() < 24 ? kMostDepth : 768)) {
    return multiply_left_by_halves(l, x, multiply_left);
  }
  const Pieces pieces(x.cols(), flops);
  parallel_for(pieces.count(), flops, [&](const Index piece, int) {
    multiply_left_here(l, x.middleCols(pieces.start(piece), pieces.size(piece)));
  });
}

void invert_triangle(MatrixView l) {
  const Index n = l.rows();
  if (n <= kSmall) {
    Small result = Small::Identity(n, n);
    solve_right_here(l, result);
    l.triangularView<Eigen::Lower>() = result;
    return;
  }
  // M21 = -M22 L21 L11^-1.
  Quadrants q(l, half(n));
  solve_right(q.a11, q.a21);
  negate(q.a21);
  const double flops = flops_of(n, n, n) / 12;
  const bool side_by_side = concurrency() == 2 && n <= 600 && !lapack::is_preferred(flops);
  parallel_for(2, side_by_side ? flops : 0,
               [&](const Index which, int) { invert_triangle(which == 0 ? q.a11 : q.a22); });
  multiply_left(q.a22, q.a21);
}

void square_triangle(MatrixView m) {
  const Index n = m.rows();
  if (n <= kSmall) {
    Small result = m.triangularView<Eigen::Lower>();
    multiply_left_here(transposed(m), result);
    m.triangularView<Eigen::Lower>() = result;
    return;
  }
  Quadrants q(m, half(n));
  square_triangle(q.a11);
  add_square(1, transposed(q.a21), q.a11);
  multiply_left(transposed(q.a22), q.a21);
  square_triangle(q.a22);
}

Matrix inverse(Matrix a) {
  cholesky(a);
  invert_triangle(a);
  square_triangle(a);
  mirror_lower(a);
  return a;
}

}  // namespace coregp
