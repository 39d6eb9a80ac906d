#include "inference/accuracy.h"

#include <algorithm>
#include <cmath>

#include "kernels/tiles.h"

namespace coregp {
namespace {

// For the RMSE. The sds may be off by twice as much, and the objective by half as much for each
// observation, which bounds the errors of leaving one out.
constexpr double kMostError = 0.04;
// From this many observations to twice as many, where a finer level costs minutes, that doubles.
// The level that is kept still has about half of it.
constexpr double kManyObservations = 5e4;
// An approximation that is quicker than this is held to less, since refining it costs little.
constexpr double kQuickFlops = 4e9;
// No finer level is tried once an evaluation takes both this many flops, and this many a point.
constexpr double kAffordableFlops = 1e11;
constexpr double kAffordableFlopsEach = 2e6;
// A posterior variance below this share of the prior's is lost in rounding and jitter.
constexpr double kLeastVariance = 1e-9;

}  // namespace

bool Accuracy::is_enough(const double flops, const Index n) const {
  const double slowness = std::clamp(flops / kQuickFlops, 0.1, 1.0);
  const double size = std::clamp(static_cast<double>(n) / kManyObservations, 1.0, 2.0);
  return std::max({rmse, sd / 2, 2 * objective / static_cast<double>(n)}) <=
             kMostError * size * slowness * slowness ||
         flops > std::max(kAffordableFlops, kAffordableFlopsEach * static_cast<double>(n));
}

Snapshot::Snapshot(Model& model, const double objective, const Points& at)
    : objective_(objective),
      marginals_(model.regression().solver().predict(at)),
      residual_mix_(marginals_.means.cols()) {
  const Vector prior = prior_variance(model.regression().system().covariance, at);
  marginals_.variance = marginals_.variance.cwiseMax(kLeastVariance * prior).cwiseMax(1e-280);
  residual_mix_ << 1, -model.regression().coefficients();
}

Accuracy Snapshot::beside(const Snapshot& finer) const {
  const Eigen::ArrayXd variance = finer.marginals_.variance;
  const Eigen::ArrayXd gap =
      product(Matrix(marginals_.means - finer.marginals_.means), finer.residual_mix_);
  return {std::sqrt(1 + (gap.square() / variance).mean()) - 1,
          std::expm1((marginals_.variance.array() / variance).log().abs().mean() / 2),
          std::abs(objective_ - finer.objective_)};
}

}  // namespace coregp
