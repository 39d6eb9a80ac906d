// y is a count with mean μ = e^f and variance μ + μ² / size. Parameter: the size.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class NegativeBinomial final : public Likelihood {
 public:
  explicit NegativeBinomial(const Parameters& parameters)
      : size_(parameters[0]), log_size_(std::log(size_)), digamma_size_(Rf_digamma(size_)) {}

  Index n_parameters() const override { return 1; }
  bool is_discrete() const override { return true; }

  // y log(μ / size) - (y + size) log(1 + μ / size).
  Score score(const Datum& datum, const double f, const GradientSum by_parameter) const override {
    const double total = datum.value + size_;
    const Softplus excess(f - log_size_);
    const double by_f = datum.value - total * excess.slope;
    by_parameter.add(0, -by_f / size_ - excess.value);
    return {datum.value * (f - log_size_) - total * excess.value, by_f};
  }
  // log Γ(y + size) - log Γ(size) - log y!
  double constant(const Datum& datum, const GradientSum by_parameter) const override {
    const double y = datum.value;
    if (y == 0) return 0;
    by_parameter.add(0, Rf_digamma(y + size_) - digamma_size_);
    return -Rf_lbeta(y, size_) - std::log(y);
  }

  double cdf(const double y, const double f) const override {
    return Rf_pnbinom_mu(y, size_, bounded_exp(f), 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return Rf_qnbinom_mu(probability, size_, bounded_exp(f), 1, 0);
  }
  double draw(const double f) const override { return Rf_rnbinom_mu(size_, bounded_exp(f)); }
  Normal locate(const Datum& datum) const override {
    return {std::log(datum.value + 0.5), 1 / (datum.value + 1) + 1 / size_};
  }
  double analytic_width() const override { return Softplus::kAnalyticWidth; }
  Normal moments(const Normal f) const override {
    const Normal rate = lognormal_moments(f);
    return {rate.mean, rate.mean + rate.variance + (rate.variance + rate.mean * rate.mean) / size_};
  }

 private:
  const double size_;
  const double log_size_;
  const double digamma_size_;
};

}  // namespace coregp
