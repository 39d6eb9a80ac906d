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

}  // namespace
}  // namespace coregp::test
