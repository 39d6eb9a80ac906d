// y counts the successes in one or more trials, each with probability logistic(f) or Φ(f).
#pragma once

#include <algorithm>

#include "likelihoods/likelihood.h"
#include "likelihoods/quadrature.h"
#include "likelihoods/distributions.h"

namespace coregp {

// `MinusLogCdf(x)` gives the value and slope of -log F(-x), for a symmetric link F.
template <typename MinusLogCdf>
class Bernoulli final : public Likelihood {
 public:
  explicit Bernoulli(const Parameters& parameters) : trials_(parameters.trials) {}

  bool is_discrete() const override { return true; }
  double trials() const override { return trials_; }

  Score score(const Datum& datum, const double f, GradientSum /*by_parameter*/) const override {
    Score total;
    const auto add = [&](const double count, const double side) {
      if (count == 0) return;
      const MinusLogCdf loss(-side * f);
      total.value -= count * loss.value;
      total.by_mean += count * side * loss.slope;
    };
    add(datum.value, 1);
    add(datum.trials - datum.value, -1);
    return total;
  }
  double constant(const Datum& datum, GradientSum /*by_parameter*/) const override {
    return datum.trials == 1 && datum.value <= 1 ? 0 : Rf_lchoose(datum.trials, datum.value);
  }

  double cdf(const double y, const double f) const override {
    if (y < 0 || y >= trials_) return y < 0 ? 0 : 1;
    return trials_ == 1 ? chance(-f) : Rf_pbinom(y, trials_, chance(f), 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    if (trials_ != 1) return Rf_qbinom(probability, trials_, chance(f), 1, 0);
    return probability > cdf(0, f) ? 1 : 0;
  }
  double draw(const double f) const override { return Rf_rbinom(trials_, chance(f)); }
  // The empirical logit and its variance, shrunk by the link's own scale. One trial says too little
  // to move from the point where the link is steepest.
  Normal locate(const Datum& datum) const override {
    if (datum.trials == 1) return {0, MinusLogCdf::kVariance};
    const double yes = datum.value + 0.5;
    const double no = std::max(datum.trials - datum.value, 0.0) + 0.5;
    const double scale = MinusLogCdf::kPerLogit;
    return {scale * std::log(yes / no), scale * scale * (1 / yes + 1 / no)};
  }
  double analytic_width() const override { return MinusLogCdf::kAnalyticWidth; }
  Normal moments(const Normal f) const override {
    if (trials_ != 1) {
      const Normal p = proportion_moments(chance, f);
      return {trials_ * p.mean, trials_ * (p.mean * (1 - p.mean) + (trials_ - 1) * p.variance)};
    }
    // The rarer class is the one whose probability has digits to lose.
    const double rare = predictive_cdf(0, {std::abs(f.mean), f.variance});
    return {f.mean > 0 ? 1 - rare : rare, rare * (1 - rare)};
  }
  double predictive_cdf(const double y, const Normal f) const override {
    return y >= trials_ ? 1 : Likelihood::predictive_cdf(y, f);
  }
  double predictive_quantile(const double probability, const Normal f) const override {
    if (trials_ != 1) return Likelihood::predictive_quantile(probability, f);
    return probability > predictive_cdf(0, f) ? 1 : 0;
  }

 private:
  static double chance(const double f) { return std::exp(-MinusLogCdf(-f).value); }

  const double trials_;
};

struct Logit : Softplus {
  using Softplus::Softplus;
  static constexpr double kVariance = 2;
  static constexpr double kPerLogit = 1;
};

struct Probit : LogNormalCdf {
  explicit Probit(const double x) : LogNormalCdf(-x) { value = -value; }
  static constexpr double kVariance = 1;
  static constexpr double kPerLogit = 0.6;
};

}  // namespace coregp
