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

// Normal columns, adjusted so that each row has a mean of 0 and a mean square of 1.
Matrix balanced_normals(const Index size, const Index count, const std::uint64_t seed) {
  Random random(seed);
  Matrix normals(size, count);
  for (Index s = 0; s < count; ++s) normals.col(s) = random.normals(size);
  const Vector mean = normals.rowwise().mean();
  normals.colwise() -= mean;
  return std::sqrt(static_cast<double>(count)) * normals.rowwise().normalized();
}

class NormalApproximation {
 public:
  NormalApproximation(Density& density, const Vector& mode)
      : density_(density), mode_(mode), top_(density.log_density(mode)) {
    if (!std::isfinite(top_)) throw NotPositiveDefinite();
    root_ = curvature_root(density.curvature());
  }

  Vector draw(const Vector& normals) {
    const double least = top_ - kMostFallRatio * normals.squaredNorm() / 2 - kMostExtraFall;
    Vector step = normals;
    solve_left(transposed(root_), step);
    for (int k = 0; k <= kMostShrinkages; ++k, step *= kShrinkage) {
      const Vector z = density_.nearest(mode_ + step);
      const Density::Value value = density_.evaluate(z);
      if (value.log_density > least && value.gradient.allFinite()) {
        return corrected(z, value.gradient, least);
      }
    }
    return mode_;
  }

 private:
  // With H the curvature, the normal's gradient at z is -H (z - mode). This takes a Newton step
  // towards the point where the density itself has that gradient, and so follows its skew.
  Vector corrected(const Vector& z, Vector gradient, const double least) {
    solve_left(root_, gradient);
    solve_left(transposed(root_), gradient);
    const Vector step = gradient + z - mode_;
    for (const double share : {1.0, 0.5, 0.25}) {
      Vector moved = density_.nearest(z + share * step);
      if (density_.log_density(moved) > least) return moved;
    }
    return z;
  }

  Density& density_;
  const Vector& mode_;
  const double top_;
  Matrix root_;  // of H
};

}  // namespace

Matrix normal_draws(Density& density, const Vector& mode, const Index count,
                    const std::uint64_t seed) {
  NormalApproximation normal(density, mode);
  Matrix draws = balanced_normals(mode.size(), count, seed);
  for (Index s = 0; s < count; ++s) draws.col(s) = normal.draw(draws.col(s));
  return draws;
}

}  // namespace coregp
