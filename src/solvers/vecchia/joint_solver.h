// An approximate solver whose covariances and draws at new points come from a Joint.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "solvers/approximate_solver.h"
#include "solvers/vecchia/joint.h"

namespace coregp::vecchia {

class JointSolver : public ApproximateSolver {
 public:
  using ApproximateSolver::ApproximateSolver;

  Matrix covariance(const Points& at) final {
    Vector variance = variance_at(at);
    if (std::optional<Matrix> local = local_covariance(at, variance)) return std::move(*local);
    return Joint(system(), points(), at, std::move(variance), resolution()).covariance();
  }

  CovarianceSource covariances_among(const Points& sample) final {
    const auto joint =
        std::make_shared<Joint>(system(), points(), sample, variance_at(sample), resolution());
    return [joint](const Points& at) { return joint->covariance_of(at); };
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) final {
    Joint joint(system(), points(), at, variance_at(at), resolution());
    Matrix for_knots(joint.n_knots(), count);
    normal(for_knots);
    return draw_with_jitter(at, count, normal, [&](const Vector& jitter, const Matrix& for_points) {
      return joint.colour(for_points, for_knots, jitter);
    });
  }

 protected:
  virtual Resolution resolution() const = 0;
  // The covariance with these variances, if it can be had without a Joint.
  virtual std::optional<Matrix> local_covariance(const Points& /*at*/, const Vector& /*variance*/) {
    return std::nullopt;
  }

 private:
  Vector variance_at(const Points& at) {
    return clamp_rounding(predict(at).variance, system(), at);
  }
};

}  // namespace coregp::vecchia
