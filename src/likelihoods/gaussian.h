// y = f + normal noise, possibly censored. Parameter: the variance.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class Gaussian final : public Likelihood {
 public:
  explicit Gaussian(const Parameters& parameters) : variance_(parameters[0]) {}

  Index n_parameters() const override { return 1; }
  bool is_conjugate(const Datum& datum) const override {
    return datum.censoring == Censoring::none;
  }

  Score score(const Datum& datum, const double f, const GradientSum by_parameter) const override {
    return score_with(datum, {f, variance_ + datum.known_variance}, by_parameter);
  }
  double cdf(const double y, const double f) const override { return predictive_cdf(y, {f, 0}); }
  double quantile(const double probability, const double f) const override {
    return predictive_quantile(probability, {f, 0});
  }
  Normal locate(const Datum& datum) const override {
    return {datum.value, variance_ + datum.known_variance};
  }
  Normal moments(const Normal f) const override { return {f.mean, f.variance + variance_}; }

  double log_predictive(const Datum& datum, const Normal f) const override {
    return score_with(datum, {f.mean, f.variance + variance_ + datum.known_variance}, {}).value;
  }
  double predictive_cdf(const double y, const Normal f) const override {
    const double sd = std::sqrt(f.variance + variance_);
    return sd > 0 ? normal_cdf((y - f.mean) / sd) : static_cast<double>(y >= f.mean);
  }
  double predictive_quantile(const double probability, const Normal f) const override {
    return f.mean + std::sqrt(f.variance + variance_) * normal_quantile(probability);
  }

 private:
  static Score score_with(const Datum& datum, const Normal y, const GradientSum by_parameter) {
    if (y.variance == 0) return {datum.value == y.mean ? HUGE_VAL : -HUGE_VAL};
    const double sd = std::sqrt(y.variance);
    const double z = (datum.value - y.mean) / sd;
    if (datum.censoring == Censoring::none) {
      by_parameter.add(0, (z * z - 1) / (2 * y.variance));
      return {log_normal_density(z) - std::log(sd), z / sd};
    }
    const double side = datum.censoring == Censoring::left ? 1 : -1;
    const LogNormalCdf tail(side * z);
    const double by_z = side * tail.slope;
    by_parameter.add(0, -by_z * z / (2 * y.variance));
    return {tail.value, -by_z / sd};
  }

  const double variance_;
};

}  // namespace coregp
