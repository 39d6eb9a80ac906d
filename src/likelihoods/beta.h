// y is a proportion with mean μ = logistic(f) and variance μ (1 - μ) / (1 + precision): it is beta
// with the shapes a = μ precision and b = (1 - μ) precision. Parameter: the precision.
#pragma once

#include <algorithm>
#include <limits>

#include "likelihoods/likelihood.h"
#include "likelihoods/quadrature.h"
#include "likelihoods/distributions.h"

namespace coregp {

class Beta final : public Likelihood {
 public:
  explicit Beta(const Parameters& parameters)
      : precision_(parameters[0]),
        log_scale_(Rf_lgammafn(precision_) + 2 * std::log(precision_)),
        log_scale_by_precision_(Rf_digamma(precision_) + 2 / precision_) {}

  Index n_parameters() const override { return 1; }

  // With Γ(a) = Γ(a + 1) / a, which stays finite as μ goes to 0 or 1.
  Score score(const Datum& datum, const double f, const GradientSum by_parameter) const override {
    const Softplus up(f);
    const Softplus down(-f);
    const double a = up.slope * precision_;
    const double b = down.slope * precision_;
    const double log_yes = std::log(datum.value);
    const double log_no = std::log1p(-datum.value);
    const double by_a = log_yes - Rf_digamma(a + 1);
    const double by_b = log_no - Rf_digamma(b + 1);
    by_parameter.add(0, up.slope * by_a + down.slope * by_b);
    return {
        a * log_yes + b * log_no - std::lgamma(a + 1) - std::lgamma(b + 1) - up.value - down.value,
        a * down.slope * (by_a - by_b) + down.slope - up.slope};
  }
  double constant(const Datum& datum, const GradientSum by_parameter) const override {
    by_parameter.add(0, log_scale_by_precision_);
    return log_scale_ - std::log(datum.value) - std::log1p(-datum.value);
  }

  double cdf(const double y, const double f) const override {
    return Rf_pbeta(y, shape(f), shape(-f), 1, 0);
  }
  // R's qbeta() fails to converge at the small shapes that a mean near 0 or 1 gives.
  double quantile(const double probability, const double f) const override {
    return invert({[&](const double y) { return cdf(y, f); }, 1e-10}, probability, {f, 0});
  }
  double rough_quantile(const double probability, const double f) const override {
    const double variance = 1 / (shape(f) + 0.2) + 1 / (shape(-f) + 0.2);
    return inverse_link(f + std::sqrt(variance) * normal_quantile(probability));
  }
  double draw(const double f) const override { return inside(Rf_rbeta(shape(f), shape(-f))); }
  // Like the empirical logit of so many trials. A value nearer to 0 than 1 / precision says
  // little more than that.
  Normal locate(const Datum& datum) const override {
    const double y = std::clamp(datum.value, 0.0, 1.0);
    const auto count = [&](const double share) {
      return share * precision_ + 1 / (2 - std::log(std::max(share, kSmallest)));
    };
    return {std::log(count(y) / count(1 - y)), 1 / (1 + precision_ * y * (1 - y))};
  }
  double analytic_width() const override { return Softplus::kAnalyticWidth; }
  Normal moments(const Normal f) const override {
    const Normal mu = proportion_moments(logistic, f);
    return {mu.mean, (mu.mean * (1 - mu.mean) + precision_ * mu.variance) / (1 + precision_)};
  }
  double link(const double y) const override { return std::log(y) - std::log1p(-y); }
  double inverse_link(const double f) const override { return inside(logistic(f)); }

  double predictive_cdf(const double y, const Normal f) const override {
    if (y <= 0 || y >= 1) return y <= 0 ? 0 : 1;
    return Likelihood::predictive_cdf(y, f);
  }

 private:
  static constexpr double kSmallest = 1e-300;

  static double inside(const double y) {
    return std::clamp(y, kSmallest, 1 - std::numeric_limits<double>::epsilon() / 2);
  }
  static double logistic(const double f) { return Softplus(f).slope; }
  double shape(const double f) const { return precision_ * std::max(logistic(f), 1e-100); }

  const double precision_;
  const double log_scale_;
  const double log_scale_by_precision_;
};

}  // namespace coregp
