// y is 1 with probability logistic(f) or Φ(f), and otherwise 0.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

// `MinusLogCdf(x)` gives the value and slope of -log F(-x), for a symmetric link F.
template <typename MinusLogCdf>
class Bernoulli final : public Likelihood {
 public:
  explicit Bernoulli(const double* /*parameters*/) {}

  bool is_discrete() const override { return true; }

  Score score(const Datum& datum, const double f) const override {
    const double side = datum.value > 0 ? 1 : -1;
    const MinusLogCdf loss(-side * f);
    return {-loss.value, side * loss.slope};
  }
  double cdf(const double y, const double f) const override {
    if (y < 0 || y >= 1) return y < 0 ? 0 : 1;
    return std::exp(score({0}, f).value);
  }
  double quantile(const double probability, const double f) const override {
    return probability > cdf(0, f) ? 1 : 0;
  }
  Normal locate(const Datum& /*datum*/) const override { return {0, MinusLogCdf::kVariance}; }
  Normal moments(const Normal f) const override {
    // The rarer class is the one whose probability has digits to lose.
    const double rare = predictive_cdf(0, {std::abs(f.mean), f.variance});
    return {f.mean > 0 ? 1 - rare : rare, rare * (1 - rare)};
  }
  double predictive_cdf(const double y, const Normal f) const override {
    return y >= 1 ? 1 : Likelihood::predictive_cdf(y, f);
  }
  double predictive_quantile(const double probability, const Normal f) const override {
    return probability > predictive_cdf(0, f) ? 1 : 0;
  }
};

struct Logit : Softplus {
  using Softplus::Softplus;
  static constexpr double kVariance = 2;
};

struct Probit : LogNormalCdf {
  explicit Probit(const double x) : LogNormalCdf(-x) { value = -value; }
  static constexpr double kVariance = 1;
};

}  // namespace coregp
