#include "oracle.h"
#include "posterior/hamiltonian.h"

namespace coregp::test {
namespace {

// The logarithms of independent gamma variables, which are skewed.
class LogGammas final : public Density {
 public:
  explicit LogGammas(Vector shapes) : shapes_(std::move(shapes)) {}

  Value evaluate(const Vector& z) override {
    last_ = z.array().exp();
    return {shapes_.dot(z) - last_.sum(), shapes_ - last_};
  }
  Matrix curvature() override { return last_.asDiagonal(); }

 private:
  const Vector shapes_;
  Vector last_;
};

TEST_CASE("the sampler gives a skewed density's moments, and the same draws again") {
  const Vector shapes = Eigen::Vector3d(3, 6, 20);
  LogGammas density(shapes);
  const auto draw = [&] {
    return hamiltonian_draws(density, shapes.array().log(), {60000, 1, {Indices()}});
  };
  const Matrix draws = draw();
  const Matrix gammas = draws.array().exp();
  const Vector means = gammas.rowwise().mean();
  const Vector variances = (gammas.colwise() - means).cwiseAbs2().rowwise().mean();
  CHECK(error(means.cwiseQuotient(shapes), Vector::Ones(3)) < 0.03);
  CHECK(error(variances.cwiseQuotient(shapes), Vector::Ones(3)) < 0.1);
  CHECK(error(draw(), draws) == 0);
}

}  // namespace
}  // namespace coregp::test
