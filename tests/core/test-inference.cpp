#include "inference/fit.h"
#include "inference/parameter_map.h"
#include "models.h"
#include "oracle.h"
#include "solvers/dense.h"

namespace coregp::test {
namespace {

constexpr Index kSubjects = 40;
constexpr Index kVisits = 5;

// A random effect for each subject. The measurements have a column for each.
Example random_effects(const char* family, const std::vector<double>& own, const Matrix& y) {
  Builder builder;
  const KernelSpec kernel = builder.leaf("group", {kSubject}, {1});
  const LikelihoodSpec likelihood = builder.likelihood(family, own);
  Matrix x = Matrix::Ones(y.size(), kColumns);
  for (Index j = 0; j < kSubjects; ++j)
    x.col(kSubject).segment(j * kVisits, kVisits).setConstant(1 + j);
  return {kernel, {likelihood}, builder.values(), x, Eigen::Map<const Vector>(y.data(), y.size())};
}

TEST_CASE("a fit finds the variances that the analysis of variance gives") {
  const Matrix y =
      uniform(kVisits, kSubjects, 1) + 2 * uniform(1, kSubjects, 2).replicate(kVisits, 1);
  const Example example = random_effects("gaussian", {1}, y);
  const Problem problem = example.problem();
  Model model(problem, dense_solver().make(example.workload(problem)));
  const ParameterMap map(problem.structure,
                         {{0, Role::positive, 1, 1e-6, 1e6}, {1, Role::variance, 1, 1e-6, 1e6}});
  const Fit found = fit(model, map, {example.values}, {{100, 1e-10}, 1, nullptr});

  const Matrix means = y.colwise().mean();
  const double within =
      (y - means.replicate(kVisits, 1)).squaredNorm() / (kSubjects * (kVisits - 1));
  CHECK(error(found.parameters[0], means.squaredNorm() / kSubjects - within / kVisits) < 1e-4);
  CHECK(error(found.parameters[1], within) < 1e-4);
}

TEST_CASE("the variational approximation to counts meets the conditions for its optimum") {
  const Matrix y = (3 + 3 * uniform(kVisits, kSubjects, 1).array()).floor();
  const Example example = random_effects("poisson", {}, y);
  const Problem problem = example.problem();
  Model model(problem, dense_solver().make(example.workload(problem)));
  model.evaluate(example.values);
  const Regression::Fitted f = model.regression().fitted();
  const Vector means = problem.points.unsorted(f.mean);
  const Vector variances = problem.points.unsorted(f.variance);
  for (Index j = 0; j < kSubjects; ++j) {
    const double mean = means[j * kVisits];
    const double variance = variances[j * kVisits];
    const double expected_total = kVisits * std::exp(mean + variance / 2);
    CHECK(error(expected_total + mean, y.col(j).sum()) < 1e-5);
    CHECK(error(1 + expected_total, 1 / variance) < 1e-4);
  }
}

// For data that are pure noise, with no trend. The objective is exact at the variance that chose
// the approximation, but has a false `slope` in its logarithm, which draws a search past the
// optimum.
class MisleadingSolver final : public ApproximateSolver {
 public:
  MisleadingSolver(const Points& points, const double optimum, const double slope)
      : ApproximateSolver(points), optimum_(optimum), slope_(slope) {}

  void adapt(const Covariance&, const Vector& noise, int) override { chosen_at_ = noise[0]; }
  bool has_levels() const override { return true; }
  double flops() const override { return 1; }
  Points check_points() const override { return points().range(0, 1); }
  std::unique_ptr<Solver> for_points(const Points& others) const override {
    return std::make_unique<MisleadingSolver>(others, optimum_, 0);
  }

  Gradient differentiate(const Matrix&, const FreeParameters&) override {
    const double squares = system().response.squaredNorm() / variance();
    Vector by_noise = Vector::Zero(points().size());
    by_noise[0] = ((squares - n()) / 2 + false_slope()) / variance();
    return {CovarianceGradient(system().covariance),
            by_noise,
            {Matrix::Constant(1, 1, squares / std::pow(variance(), 2)), Matrix::Zero(1, 1)}};
  }
  Marginals predict(const Points&) override { return {Matrix::Zero(1, 1), Vector::Ones(1)}; }

  // A search needs none of these.
  Matrix solved(const Matrix&) override { return {}; }
  Vector inverse_diagonal() override { return {}; }
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>&) override { return {}; }
  Matrix covariance(const Points&) override { return {}; }

 private:
  Factorization decompose() override {
    return {n() * std::log(variance()) - 2 * false_slope() * std::log(variance() / chosen_at_),
            Matrix::Constant(1, 1, system().response.squaredNorm() / variance())};
  }

  double n() const { return static_cast<double>(points().size()); }
  double variance() const { return system().noise[0]; }
  double false_slope() const { return chosen_at_ < optimum_ ? slope_ : -slope_; }

  const double optimum_;
  const double slope_;
  double chosen_at_ = 1;
};

TEST_CASE("a very large search stops once the next approximation does not confirm its gain") {
  constexpr Index kSize = 60000;
  Builder builder;
  const KernelSpec kernel = builder.leaf("rbf", {kTime}, {1, 1});
  const LikelihoodSpec likelihood = builder.likelihood("gaussian", {1});
  Matrix x = Matrix::Ones(kSize, kColumns);
  x.col(kTime) = uniform(kSize, 1, 1);
  const Example example{kernel, {likelihood}, builder.values(), x, uniform(kSize, 1, 2)};
  const Problem problem = example.problem();
  const double optimum = example.y.squaredNorm() / kSize;
  const ParameterMap map(problem.structure, {{likelihood.offset, Role::positive, 1, 1e-6, 1e6}});
  const auto fit_with = [&](const double slope) {
    Model model(problem, std::make_unique<MisleadingSolver>(problem.points, optimum, slope));
    return fit(model, map, {example.values}, {{200, 1e-7}, 1, nullptr});
  };

  const Fit sound = fit_with(0);
  CHECK(sound.outcome == Outcome::converged);
  CHECK(std::abs(sound.parameters[likelihood.offset] / optimum - 1) < 0.01);
  // Each approximation's own optimum is 5% beyond the true one, and seems to gain 150.
  const Fit misled = fit_with(0.05 * kSize / 2);
  CHECK(misled.outcome == Outcome::precision_limit);
  CHECK(misled.evaluations < sound.evaluations + 20);
  CHECK(std::abs(misled.parameters[likelihood.offset] / optimum - 1) < 0.06);
}

}  // namespace
}  // namespace coregp::test
