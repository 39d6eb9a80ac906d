#include "oracle.h"
#include "posterior/hamiltonian.h"
#include "posterior/normal_draws.h"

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
  double log_density(const Vector& z) override { return evaluate(z).log_density; }
  Matrix curvature() override { return last_.asDiagonal(); }

 private:
  const Vector shapes_;
  Vector last_;
};

// The log of a noise sd, and then the means of groups of three values, under flat priors. In each
// group the values have a mean of 0 and a sum of squares of 2.
class GroupMeans final : public Density {
 public:
  Value evaluate(const Vector& z) override {
    n_groups_ = z.size() - 1;
    precision_ = std::exp(-2 * z[0]);
    const auto groups = static_cast<double>(n_groups_);
    const double squares = precision_ * (2 * groups + 3 * z.tail(n_groups_).squaredNorm());
    Vector gradient = -3 * precision_ * z;
    gradient[0] = squares - 3 * groups;
    return {-3 * groups * z[0] - squares / 2, gradient};
  }
  double log_density(const Vector& z) override { return evaluate(z).log_density; }
  Matrix curvature() override {
    Vector diagonal = Vector::Constant(1 + n_groups_, 3 * precision_);
    diagonal[0] = 6 * static_cast<double>(n_groups_);
    return diagonal.asDiagonal();
  }

 private:
  Index n_groups_ = 0;
  double precision_ = 1;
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

TEST_CASE("draws from the normal at a mode are balanced, and have its variances") {
  const Vector shapes = Eigen::Vector3d(300, 600, 2000);
  LogGammas density(shapes);
  const Vector mode = shapes.array().log();
  Vector variances = Vector::Zero(3);
  constexpr int kRepeats = 1000;
  for (unsigned seed = 0; seed < kRepeats; ++seed) {
    const Matrix steps = normal_draws(density, mode, {4, 1, seed}).colwise() - mode;
    REQUIRE(steps.rowwise().mean().norm() < 0.2 * steps.norm());
    variances += steps.cwiseAbs2().rowwise().mean() / kRepeats;
  }
  CHECK(error(variances.cwiseProduct(shapes), Vector::Ones(3)) < 0.1);
}

TEST_CASE("draws from that normal follow a skew") {
  // The mean of each variable is its shape. Under the normal it would be 10% more.
  const Vector shapes = Vector::Constant(50, 5);
  LogGammas density(shapes);
  const Matrix draws = normal_draws(density, shapes.array().log(), {100, 1, 1});
  CHECK(error(draws.array().exp().mean() / 5, 1) < 0.03);
}

TEST_CASE("further rounds bring a variance from the mode's value to the posterior's") {
  // It is 2/3 at the mode, and within 2% of 1 on average.
  GroupMeans density;
  Vector mode = Vector::Zero(201);
  mode[0] = std::log(2.0 / 3) / 2;
  const auto shortfall = [&](const int rounds) {
    return 1 - (2 * normal_draws(density, mode, {6, rounds, 1}).row(0)).array().exp().mean();
  };
  CHECK(std::abs(shortfall(3)) < 0.05);
  CHECK(std::abs(shortfall(3)) < shortfall(1) / 2);
}

TEST_CASE("draws from that normal stay off a cliff") {
  // The normal has an sd of 10, but the density is negligible beyond 3.
  const Vector shape = Vector::Constant(1, 0.01);
  LogGammas density(shape);
  const Matrix draws = normal_draws(density, shape.array().log(), {200, 1, 1});
  CHECK(draws.maxCoeff() < 3);
  CHECK(draws.minCoeff() < -20);
}

}  // namespace
}  // namespace coregp::test
