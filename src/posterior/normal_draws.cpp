#include "posterior/normal_draws.h"

#include <cmath>

#include "linalg/cholesky.h"
#include "posterior/random.h"

namespace coregp {
namespace {

// The log density may fall by this many times what the normal's does, and by this much more.
constexpr double kMostFallRatio = 1.5;
constexpr double kMostExtraFall = 2;
constexpr double kShrinkage = 0.7;
constexpr int kMostShrinkages = 12;

// Standard normal columns that sum to zero.
Matrix balanced_normals(const Index size, const Index count, const std::uint64_t seed) {
  Random random(seed);
  Matrix normals(size, count);
  for (Index s = 0; s < count; ++s) normals.col(s) = random.normals(size);
  const Vector mean = normals.rowwise().mean();
  const auto n = static_cast<double>(count);
  return std::sqrt(n / (n - 1)) * (normals.colwise() - mean);
}

}  // namespace

Matrix normal_draws(Density& density, const Vector& mode, const Index count,
                    const std::uint64_t seed) {
  const double top = density.log_density(mode);
  if (!std::isfinite(top)) throw NotPositiveDefinite();
  const Matrix root = curvature_root(density.curvature());
  const Matrix normals = balanced_normals(mode.size(), count, seed);
  Matrix steps = normals;
  solve_left(transposed(root), steps);
  Matrix draws = mode.replicate(1, count);
  for (Index s = 0; s < count; ++s) {
    const double least = top - kMostFallRatio * normals.col(s).squaredNorm() / 2 - kMostExtraFall;
    for (int k = 0; k <= kMostShrinkages; ++k) {
      const Vector z = density.nearest(mode + std::pow(kShrinkage, k) * steps.col(s));
      if (density.log_density(z) > least) {
        draws.col(s) = z;
        break;
      }
    }
  }
  return draws;
}

}  // namespace coregp
