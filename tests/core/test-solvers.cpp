#include <numeric>

#include "models.h"
#include "oracle.h"
#include "solvers/catalogue.h"

namespace coregp::test {
namespace {

struct Sizes {
  Index subjects;
  Index times;
  Index outputs = 2;
};

// Every output of some subjects, each at a place of its own, at the same uneven times.
Example example_of(Builder& builder, KernelSpec kernel, const Sizes sizes) {
  const Matrix times = uniform(sizes.times, 1, 1);
  const Matrix places = uniform(sizes.subjects, 1, 2);
  Matrix x(sizes.outputs * sizes.subjects * sizes.times, kColumns);
  for (Index i = 0; i < x.rows(); ++i) {
    const Index subject = i / sizes.outputs % sizes.subjects;
    const Index time = i / sizes.outputs / sizes.subjects;
    x.row(i) << times(time), places(subject), 1 + subject, 1 + i % sizes.outputs;
  }
  const Vector y = (3 * x.col(kTime) + x.col(kPlace) + x.col(kOutput)).array().sin().matrix() +
                   uniform(x.rows(), 1, 3);
  std::vector<LikelihoodSpec> likelihoods;
  for (Index p = 0; p < sizes.outputs; ++p)
    likelihoods.push_back(builder.likelihood("gaussian", {0.3 + 0.1 * p}));
  return {std::move(kernel), likelihoods, builder.values(), x, y};
}

std::vector<Example> examples() {
  Builder builder;
  const auto term = [&](std::vector<KernelSpec> factors) {
    factors.push_back(builder.outputs({0.9, -0.6, 0.2, 0.3}));
    return composite("product", std::move(factors));
  };
  const auto in_time = [&](const char* type) { return builder.leaf(type, {kTime}, {1, 0.6}); };
  std::vector<Example> result;
  const auto add = [&](KernelSpec kernel, const Sizes sizes) {
    result.push_back(example_of(builder, std::move(kernel), sizes));
    builder = {};
  };
  // The filter has code for states of up to 4, 8 and 12 entries, and for any size.
  add(term({in_time("matern32")}), {1, 100});
  add(term({in_time("matern52")}), {1, 60});
  add(composite("sum", {term({in_time("matern52")}), term({in_time("matern32")})}), {1, 60});
  add(composite("sum", {term({in_time("matern52")}), term({in_time("matern52")}),
                        term({in_time("matern12")})}),
      {1, 60});
  add(term({builder.leaf("matern52", {kTime, kPlace}, {1, 0.6, 0.8})}), {12, 14});
  add(term({in_time("matern32"), builder.leaf("rbf", {kPlace}, {1, 0.3})}), {6, 25});
  add(composite("sum", {term({in_time("matern52")}),
                        term({in_time("matern12"), builder.leaf("group", {kSubject}, {0.5})})}),
      {5, 30});
  std::vector<double> w_and_kappa(20, 0.2);
  for (int p = 0; p < 10; ++p) w_and_kappa[p] = std::cos(p);
  add(composite("product", {in_time("matern32"), builder.outputs(w_and_kappa)}), {1, 15, 10});
  return result;
}

struct Expected {
  explicit Expected(const Example& example) : x(example.x.topRows(20)) {
    x.col(kTime).array() += 0.01;
    const Index n = example.y.size();
    Matrix s = naive_covariance(example.kernel, example.values, example.x, example.x);
    for (Index i = 0; i < n; ++i) {
      s(i, i) += example.values[example.likelihoods[i % length(example.likelihoods)].offset];
    }
    const Matrix cross = naive_covariance(example.kernel, example.values, x, example.x);
    Matrix columns(n, 1 + x.rows());
    columns << example.y, cross.transpose();
    const NaiveSolution solution(s, columns);
    log_likelihood = -(solution.log_determinant + example.y.dot(solution.solved.col(0)) +
                       n * std::log(2 * kPi)) /
                     2;
    const Matrix explained = naive_product(cross, solution.solved);
    mean = explained.col(0);
    variance = naive_covariance(example.kernel, example.values, x, x).diagonal() -
               explained.rightCols(x.rows()).diagonal();
  }

  Matrix x;  // new points
  double log_likelihood;
  Vector mean;
  Vector variance;
};

void check_solver(const SolverType& type, const Example& example, const Expected& expected) {
  const double tolerance = type.abilities.is_exact ? 1e-9 : 1e-2;
  const Problem problem = example.problem();
  Model model(problem, type.make(example.workload(problem)));
  model.adapt({example.values, 3});

  const Vector direction = uniform(example.values.size(), 1, 4);
  const double slope = (model.evaluate(example.values + 1e-5 * direction) -
                        model.evaluate(example.values - 1e-5 * direction)) /
                       2e-5;
  CHECK(error(model.evaluate(example.values), expected.log_likelihood) < tolerance);
  Indices all(example.values.size());
  std::iota(all.begin(), all.end(), 0);
  CHECK(error(model.differentiate(all).gradient.dot(direction), slope) < 1e-5);

  const Points at(expected.x, problem.structure);
  const Moments found =
      model.regression().predict(at, empty_design(at, problem.structure.n_outputs));
  CHECK(error(at.unsorted(found.mean), expected.mean) < tolerance);
  CHECK(error(at.unsorted(found.variance), expected.variance) < tolerance);
}

TEST_CASE("every solver agrees with the naive one, on each model that it applies to") {
  const std::vector<SolverType> types = solver_types();
  std::vector<int> uses(types.size(), 0);
  for (const Example& example : examples()) {
    const Expected expected(example);
    const Problem problem = example.problem();
    for (Index k = 0; k < length(types); ++k) {
      if (!types[k].cost(example.workload(problem)).obstacle.empty()) continue;
      INFO(std::string(types[k].name), " on ", example.y.size(), " points, with ",
           example.values.size(), " parameters");
      check_solver(types[k], example, expected);
      ++uses[k];
    }
  }
  for (Index k = 0; k < length(types); ++k) CHECK_MESSAGE(uses[k] > 0, std::string(types[k].name));
}

}  // namespace
}  // namespace coregp::test
