#include "likelihoods/quadrature.h"
#include "oracle.h"

namespace coregp::test {
namespace {

TEST_CASE("quadrature gives the moments of a normal variable") {
  const Rule rule = gauss_hermite(30);
  double expected = 1;
  for (int power = 0; power <= 20; power += 2) {
    double found = 0;
    for (const Node& node : rule) found += node.weight * std::pow(node.position, power);
    CHECK(error(found, expected) < 1e-11);
    expected *= power + 1;
  }
}

TEST_CASE("a Poisson count's predictive probability equals a fine sum") {
  const auto poisson = make_likelihood({"poisson", 0}, Vector());
  const Normal f{0.7, 1.3};
  for (const double count : {0, 3, 40}) {
    double expected = 0;
    for (int step = -1200; step <= 1200; ++step) {
      const double z = step / 100.0;
      const double log_rate = f.mean + std::sqrt(f.variance) * z;
      expected +=
          std::exp(count * log_rate - std::exp(log_rate) - std::lgamma(count + 1) - z * z / 2);
    }
    expected /= 100 * std::sqrt(2 * kPi);
    CHECK(error(std::exp(poisson->log_predictive({count}, f)), expected) < 1e-6);
  }
}

TEST_CASE("a normal measurement has the tabulated quantile and tail") {
  const auto gaussian = make_likelihood({"gaussian", 0}, Vector::Constant(1, 3));
  const Normal f{5, 1};
  const double upper = 5 + 2 * 1.959963984540054;
  CHECK(error(gaussian->predictive_quantile(0.975, f), upper) < 1e-12);
  CHECK(error(gaussian->log_predictive({upper, Censoring::right}, f), std::log(0.025)) < 1e-9);
}

}  // namespace
}  // namespace coregp::test
