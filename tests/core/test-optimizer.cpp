#include "optimizer/trust_region.h"
#include "oracle.h"

namespace coregp::test {
namespace {

// Minus half of Rosenbrock's function, for x up to a bound, with its Gauss-Newton curvature.
class Valley final : public Objective {
 public:
  explicit Valley(const double bound) : bound_(bound) {}

  double value(const Vector& z, double /*accuracy*/) override {
    return -residuals(z).squaredNorm() / 2;
  }

  Quadratic quadratic(const Vector& z) override {
    Matrix slopes(2, 2);  // a column for each residual
    slopes << -20 * z[0], -1, 10, 0;
    Quadratic result(z, -naive_product(slopes, residuals(z)),
                     naive_product(slopes, slopes.transpose()));
    result.highest_step[0] = bound_ - z[0];
    return result;
  }

  Vector move(const Quadratic& from, const Vector& step) const override {
    return from.z + step.cwiseMin(from.highest_step);
  }

  Index n_observations() const override { return 2; }

 private:
  static Vector residuals(const Vector& z) {
    return Eigen::Vector2d(10 * (z[1] - z[0] * z[0]), 1 - z[0]);
  }

  const double bound_;
};

TEST_CASE("the search follows a curved valley to its end, or to a bound") {
  for (const double bound : {0.5, HUGE_VAL}) {
    Valley valley(bound);
    const Vector start = Eigen::Vector2d(-1.2, 1);
    const Optimum found =
        maximize(valley, {start, valley.value(start, 0), Outcome::converged, {}}, {200, 1e-12});
    const double x = std::min(bound, 1.0);
    CHECK(found.outcome == Outcome::converged);
    CHECK(error(found.z, Eigen::Vector2d(x, x * x)) < 1e-5);
  }
}

}  // namespace
}  // namespace coregp::test
