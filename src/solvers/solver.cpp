#include "solvers/solver.h"

#include "kernels/tiles.h"
#include "linalg/cholesky.h"

namespace coregp {

FreeParameters FreeParameters::at(const Indices& points) const {
  FreeParameters result{count, position, points};
  for (Index& i : result.noise_position) i = i < 0 ? -1 : noise_position[i];
  return result;
}

Membership::Membership(const std::vector<Indices>& groups, const Index n_points)
    : group(n_points, -1), place(n_points) {
  for (Index g = 0; g < length(groups); ++g) {
    sizes.push_back(length(groups[g]));
    for (Index a = 0; a < sizes[g]; ++a) {
      group[groups[g][a]] = g;
      place[groups[g][a]] = a;
    }
  }
}

std::vector<Matrix> Membership::zero_blocks() const {
  std::vector<Matrix> blocks;
  blocks.reserve(sizes.size());
  for (const Index size : sizes) blocks.emplace_back(Matrix::Zero(size, size));
  return blocks;
}

Matrix Solver::draw(const Points& at, const Index count, const NormalSource& normal) {
  Matrix root = covariance(at);
  const Vector variances = root.diagonal();
  return draw_with_jitter(at, count, normal, [&](const Vector& jitter, Matrix draws) {
    // The upper triangle still holds what a failed attempt overwrote.
    for (Index j = 0; j < root.cols(); ++j) {
      for (Index i = j + 1; i < root.rows(); ++i) root(i, j) = root(j, i);
    }
    root.diagonal() = variances + jitter;
    cholesky(root);
    multiply_left(root, draws);
    return draws;
  });
}

// A posterior covariance is often singular, and is known only up to rounding at the prior's scale.
Matrix Solver::draw_with_jitter(const Points& at, const Index count, const NormalSource& normal,
                                const Colouring& colour) const {
  const Vector prior = prior_variance(system().covariance, at).cwiseMax(1e-280);
  Matrix draws(at.size(), count);
  normal(draws);
  for (const double jitter : {1e-13, 1e-11, 1e-9}) {
    try {
      return colour(jitter * prior, draws);
    } catch (const NotPositiveDefinite&) {
      continue;
    }
  }
  return colour(1e-7 * prior, draws);
}

}  // namespace coregp
