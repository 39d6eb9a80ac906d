// y is a Poisson count with mean e^f.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class Poisson final : public Likelihood {
 public:
  explicit Poisson(const Parameters& /*parameters*/) {}

  bool is_discrete() const override { return true; }

  Score score(const Datum& datum, const double f, GradientSum /*by_parameter*/) const override {
    const double rate = bounded_exp(f);
    return {datum.value * f - rate, datum.value - rate};
  }
  double constant(const Datum& datum, GradientSum /*by_parameter*/) const override {
    return -Rf_lgammafn(datum.value + 1);
  }
  Score expected_score(const Datum& datum, const Normal f,
                       GradientSum /*by_parameter*/) const override {
    const double rate = bounded_exp(f.mean + f.variance / 2);
    return {datum.value * f.mean - rate + constant(datum, {}), datum.value - rate, -rate / 2};
  }

  double cdf(const double y, const double f) const override {
    return Rf_ppois(y, bounded_exp(f), 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return Rf_qpois(probability, bounded_exp(f), 1, 0);
  }
  double draw(const double f) const override { return Rf_rpois(bounded_exp(f)); }
  Normal locate(const Datum& datum) const override {
    return {std::log(datum.value + 0.5), 1 / (datum.value + 1)};
  }
  Normal moments(const Normal f) const override {
    const Normal rate = lognormal_moments(f);
    return {rate.mean, rate.mean + rate.variance};
  }
};

}  // namespace coregp
