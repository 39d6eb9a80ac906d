// y is a Poisson count with mean e^f.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

// e^f, kept within what the distribution functions take.
inline double rate_at(const double f) { return std::exp(f < 300 ? f : 300); }

// The mean and variance of e^f.
inline Normal lognormal_moments(const Normal f) {
  const double mean = std::exp(f.mean + f.variance / 2);
  return {mean, mean * mean * std::expm1(f.variance)};
}

class Poisson final : public Likelihood {
 public:
  explicit Poisson(const double* /*parameters*/) {}

  bool is_discrete() const override { return true; }

  Score score(const Datum& datum, const double f) const override {
    const double rate = rate_at(f);
    return {datum.value * f - rate, datum.value - rate};
  }
  Score constant(const Datum& datum) const override { return {-Rf_lgammafn(datum.value + 1)}; }
  Score expected_score(const Datum& datum, const Normal f) const override {
    const double rate = rate_at(f.mean + f.variance / 2);
    return {datum.value * f.mean - rate + constant(datum).value, datum.value - rate, -rate / 2};
  }

  double cdf(const double y, const double f) const override {
    return Rf_ppois(y, rate_at(f), 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return Rf_qpois(probability, rate_at(f), 1, 0);
  }
  Normal locate(const Datum& datum) const override {
    return {std::log(datum.value + 0.5), 1 / (datum.value + 1)};
  }
  Normal moments(const Normal f) const override {
    const Normal rate = lognormal_moments(f);
    return {rate.mean, rate.mean + rate.variance};
  }
};

}  // namespace coregp
