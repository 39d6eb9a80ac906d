#include "solvers/legacy_vecchia/local.h"

#include <cmath>

#include "kernels/contraction.h"
#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "solvers/directions.h"

namespace coregp::legacy_vecchia {

Local::Local(const System& system, const Points& all, const Positions& chosen)
    : system(system),
      points(all.subset(Indices(chosen.begin(), chosen.end()))),
      factor(points.size(), points.size()),
      whitened(system.rows(points.row)) {
  fill_covariance(system.covariance, points, points, Part::lower, factor);
  factor.diagonal() += points.sorted(system.noise);
  cholesky(factor);
  solve_left(factor, whitened);
}

Matrix Local::rows(const Positions& members) const {
  Matrix result = Matrix::Zero(length(members), factor.rows());
  for (Index i = 0; i < length(members); ++i) result(i, members[i]) = 1;
  solve_right(factor, result);
  return result;
}

Factorization Local::conditionals(const Positions& members) const {
  Matrix errors(whitened.cols(), length(members));
  double log_determinant = 0;
  for (Index i = 0; i < length(members); ++i) {
    errors.col(i) = whitened.row(members[i]);
    log_determinant += 2 * std::log(factor(members[i], members[i]));
  }
  return {log_determinant, square(errors)};
}

// With z a member's row, w = L^-1 R and e = z' R, its derivative is z' ∂S t, where L' t is w e up
// to the member, zero after it, and less (1 + e' e) / 2 at the member itself.
Gradient Local::gradient(const Positions& members, const Matrix& mix) const {
  const Index n = points.size();
  const Index b = length(members);
  const Matrix w = product(whitened, mix).transpose();
  // The rows z, then the rows t.
  Matrix both = Matrix::Zero(2 * b, n);
  Matrix errors(b, w.rows());
  for (Index i = 0; i < b; ++i) errors.row(i) = w.col(members[i]);
  add_product(1, errors, w, both.bottomRows(b));
  for (Index i = 0; i < b; ++i) {
    both(i, members[i]) = 1;
    both(b + i, members[i]) -= 0.5 * (1 + errors.row(i).squaredNorm());
    both.row(b + i).tail(n - 1 - members[i]).setZero();
  }
  solve_right(factor, both);
  Matrix swapped(n, 2 * b);
  swapped << both.bottomRows(b).transpose(), both.topRows(b).transpose();
  // -(Z' T + T' Z), a strip of the lower triangle at a time.
  constexpr Index kStrip = 36;
  Matrix m(n, n);
  for (Index col = 0; col < n; col += kStrip) {
    MatrixView strip = m.block(col, col, n - col, std::min(kStrip, n - col));
    strip.setZero();
    add_product(-1, swapped.bottomRows(n - col), both.middleCols(col, strip.cols()), strip);
  }
  return {contract_covariance(system.covariance, points, Matrix(n, 0), m), -0.5 * m.diagonal(), {}};
}

// With A = L^-1 ∂S L^-T, member i contributes A[i, j] A'[i, j] for each j < i, and half that at i.
Matrix Local::information(const std::int32_t member, const FreeParameters& free) const {
  const Index n = member + 1;
  const Points earlier = points.range(0, n);
  const Vector z = rows({member}).row(0).head(n);
  Matrix a = kernel_directions(system.covariance, earlier, free.at(points.row), z);
  solve_right(transposed(factor.topLeftCorner(n, n)), a);
  a.col(member) *= std::sqrt(0.5);
  return 2 * square(a);
}

}  // namespace coregp::legacy_vecchia
