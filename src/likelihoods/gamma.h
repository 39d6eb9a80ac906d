// y is gamma with mean μ = e^f and variance μ² / shape. Parameter: the shape.
#pragma once

#include <algorithm>
#include <limits>

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class Gamma final : public Likelihood {
 public:
  explicit Gamma(const Parameters& parameters)
      : shape_(parameters[0]),
        log_peak_(Rf_dgamma(1, shape_, 1 / shape_, 1)),
        log_peak_by_shape_(std::log(shape_) - Rf_digamma(shape_)) {}

  Index n_parameters() const override { return 1; }

  Score score(const Datum& datum, const double f, const GradientSum by_parameter) const override {
    return mean_score(datum, {f, 0}, by_parameter);
  }
  double constant(const Datum& datum, const GradientSum by_parameter) const override {
    by_parameter.add(0, log_peak_by_shape_);
    return log_peak_ - link(datum.value);
  }
  Score expected_score(const Datum& datum, const Normal f,
                       const GradientSum by_parameter) const override {
    Score total = mean_score(datum, f, by_parameter);
    total.value += constant(datum, by_parameter);
    return total;
  }

  double cdf(const double y, const double f) const override {
    return Rf_pgamma(shape_ * bounded_exp(link(y) - f), shape_, 1, 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return std::exp(f) * Rf_qgamma(probability, shape_, 1 / shape_, 1, 0);
  }
  double draw(const double f) const override { return std::exp(f) * Rf_rgamma(shape_, 1 / shape_); }
  // However small the shape, the density falls off over about one unit of f on its steep side.
  Normal locate(const Datum& datum) const override { return {link(datum.value), 1 / (shape_ + 1)}; }
  Normal moments(const Normal f) const override {
    const Normal mu = lognormal_moments(f);
    return {mu.mean, mu.variance + (mu.variance + mu.mean * mu.mean) / shape_};
  }
  double link(const double y) const override {
    return std::log(std::max(y, std::numeric_limits<double>::min()));
  }
  double inverse_link(const double f) const override { return std::exp(f); }

  double predictive_cdf(const double y, const Normal f) const override {
    return y > 0 ? Likelihood::predictive_cdf(y, f) : 0;
  }

 private:
  // The mean of shape (r + 1 - e^r) for r = log(y / μ), which keeps its digits at a large shape.
  Score mean_score(const Datum& datum, const Normal f, const GradientSum by_parameter) const {
    const double log_ratio = link(datum.value) - f.mean;
    const double excess = std::expm1(std::min(log_ratio + f.variance / 2, kLargestExponent));
    by_parameter.add(0, log_ratio - excess);
    return {shape_ * (log_ratio - excess), shape_ * excess, -shape_ * (1 + excess) / 2};
  }

  const double shape_;
  const double log_peak_;  // the log density at y = μ = 1
  const double log_peak_by_shape_;
};

}  // namespace coregp
