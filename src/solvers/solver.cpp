#include "solvers/solver.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/tiles.h"

namespace coregp {

FreeParameters FreeParameters::at(const Indices& points) const {
  FreeParameters result{count, position, points, {}, {}};
  for (Index& i : result.noise_position) i = i < 0 ? -1 : noise_position[i];
  if (noise_slope.size() > 0) {
    Indices sources = points;
    for (Index& i : sources) i = std::max<Index>(i, 0);
    result.noise_slope = take_rows(noise_slope, sources);
    result.noise_shift = take_rows(noise_shift, sources);
  }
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

// A posterior variance is the difference of two numbers of the prior's size. Relative to that, its
// error can reach the machine's precision times the condition number of S, which is about the prior
// variance over the least noise.
Vector clamp_rounding(Vector variance, const System& system, const Points& at,
                      const Vector& noise) {
  constexpr double kLeastShare = 1e-6;
  constexpr double kMostShare = 1e-2;
  if (!(variance.array() < 0).any()) return variance;
  Vector size = prior_variance(system.covariance, at);
  if (noise.size() > 0) size += noise.cwiseAbs();
  const double least_noise = system.noise.cwiseAbs().minCoeff() + 1e-300;
  const Vector share = 10 * std::numeric_limits<double>::epsilon() / least_noise * size;
  const Vector rounding = share.cwiseMax(kLeastShare).cwiseMin(kMostShare).cwiseProduct(size);
  if ((variance.array() < -rounding.array()).any()) throw NegativeVariance();
  return (variance.array() < 0).select(0, variance);
}

// With N the noise, K = S - N. So K S^-1 V = V - N S^-1 V, and K - K S^-1 K = N - N S^-1 N.
Marginals Solver::marginals(const Matrix& mix) {
  const Vector& noise = system().noise;
  Matrix means = system().times(mix);
  means -= noise.asDiagonal() * solved(mix);
  return {std::move(means), noise.array() * (1 - noise.array() * inverse_diagonal().array())};
}

}  // namespace coregp
