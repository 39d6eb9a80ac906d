// y is 1 with probability logistic(f) or Φ(f), and otherwise 0. A datum of several trials counts
// their successes; predictions are of one trial.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

// `MinusLogCdf(x)` gives the value and slope of -log F(-x), for a symmetric link F.
template <typename MinusLogCdf>
class Bernoulli final : public Likelihood {
 public:
  explicit Bernoulli(const Parameters& /*parameters*/) {}

  bool is_discrete() const override { return true; }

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
    return datum.trials == 1 ? 0 : Rf_lchoose(datum.trials, datum.value);
  }

  double cdf(const double y, const double f) const override {
    if (y < 0 || y >= 1) return y < 0 ? 0 : 1;
    return std::exp(-MinusLogCdf(f).value);
  }
  double quantile(const double probability, const double f) const override {
    return probability > cdf(0, f) ? 1 : 0;
  }
  // The empirical logit and its variance, shrunk by the link's own scale. One trial says too little
  // to move from the point where the link is steepest.
  Normal locate(const Datum& datum) const override {
    if (datum.trials == 1) return {0, MinusLogCdf::kVariance};
    const double yes = datum.value + 0.5;
    const double no = datum.trials - datum.value + 0.5;
    const double scale = MinusLogCdf::kPerLogit;
    return {scale * std::log(yes / no), scale * scale * (1 / yes + 1 / no)};
  }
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
  static constexpr double kPerLogit = 1;
};

struct Probit : LogNormalCdf {
  explicit Probit(const double x) : LogNormalCdf(-x) { value = -value; }
  static constexpr double kVariance = 1;
  static constexpr double kPerLogit = 0.6;
};

}  // namespace coregp
