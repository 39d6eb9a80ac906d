#include "posterior/normal_draws.h"

#include <cmath>
#include <utility>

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
  // `top` is the log density at the centre, where it was last evaluated.
  NormalApproximation(Density& density, Vector centre, const double top)
      : density_(density),
        centre_(std::move(centre)),
        top_(top),
        root_(curvature_root(density.curvature())) {}

  Vector draw(const Vector& normals) {
    const double least = top_ - kMostFallRatio * normals.squaredNorm() / 2 - kMostExtraFall;
    Vector step = normals;
    solve_left(transposed(root_), step);
    for (int k = 0; k <= kMostShrinkages; ++k, step *= kShrinkage) {
      const Vector z = density_.nearest(centre_ + step);
      const Density::Value value = density_.evaluate(z);
      if (value.log_density > least && value.gradient.allFinite()) {
        return corrected(z, value.gradient, least);
      }
    }
    return centre_;
  }

 private:
  // With H the curvature, the normal's gradient at z is -H (z - centre). This takes a Newton step
  // towards the point where the density itself has that gradient, and so follows its skew.
  Vector corrected(const Vector& z, Vector gradient, const double least) {
    solve_left(root_, gradient);
    solve_left(transposed(root_), gradient);
    const Vector step = gradient + z - centre_;
    for (const double share : {1.0, 0.5, 0.25}) {
      Vector moved = density_.nearest(z + share * step);
      if (density_.log_density(moved) > least) return moved;
    }
    return z;
  }

  Density& density_;
  const Vector centre_;
  const double top_;
  const Matrix root_;  // of H
};

}  // namespace

Matrix normal_draws(Density& density, const Vector& mode, const NormalOptions& options) {
  Matrix draws;
  for (int round = 0; round < options.rounds; ++round) {
    Vector centre = round == 0 ? mode : density.nearest(draws.rowwise().mean());
    const double top = density.log_density(centre);
    if (!std::isfinite(top)) {
      if (round == 0) throw NotPositiveDefinite();
      break;
    }
    NormalApproximation normal(density, std::move(centre), top);
    draws = balanced_normals(mode.size(), options.count, options.seed + round);
    for (Index s = 0; s < options.count; ++s) draws.col(s) = normal.draw(draws.col(s));
  }
  return draws;
}

}  // namespace coregp
