// An approximate solver whose covariances and draws at new points come from a Joint.
#pragma once

#include <memory>

#include "solvers/approximate_solver.h"
#include "solvers/vecchia/joint.h"

namespace coregp::vecchia {

class JointSolver : public ApproximateSolver {
 public:
  using ApproximateSolver::ApproximateSolver;

  Matrix covariance(const Points& at) final { return joint_at(at).covariance(); }

  CovarianceSource covariances_among(const Points& sample) final {
    const auto joint =
        std::make_shared<Joint>(system(), points(), sample, variance_at(sample), resolution());
    return [joint](const Points& at) { return joint->covariance_of(at); };
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) final {
    Joint joint = joint_at(at);
    Matrix for_knots(joint.n_knots(), count);
    normal(for_knots);
    return draw_with_jitter(at, count, normal, [&](const Vector& jitter, const Matrix& for_points) {
      return joint.colour(for_points, for_knots, jitter);
    });
  }

 protected:
  virtual Resolution resolution() const = 0;

 private:
  Vector variance_at(const Points& at) {
    return clamp_rounding(predict(at).variance, system(), at);
  }
  Joint joint_at(const Points& at) {
    return {system(), points(), at, variance_at(at), resolution()};
  }
};

}  // namespace coregp::vecchia
