// y = f + scale * t noise, possibly censored. Parameters: the scale and the degrees of freedom.
#pragma once

#include <algorithm>

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class StudentT final : public Likelihood {
 public:
  explicit StudentT(const Parameters& parameters)
      : scale_(parameters[kScale]),
        nu_(parameters[kNu]),
        log_peak_(Rf_dt(0, nu_, 1)),
        log_peak_by_nu_(0.5 * (Rf_digamma((nu_ + 1) / 2) - Rf_digamma(nu_ / 2) - 1 / nu_)) {}

  Index n_parameters() const override { return 2; }

  Score score(const Datum& datum, const double f, const GradientSum by_parameter) const override {
    const double z = (datum.value - f) / scale_;
    const double log_base = std::log1p(z * z / nu_);
    const double log_kernel = -0.5 * (nu_ + 1) * log_base;
    if (datum.censoring == Censoring::none) {
      const double by_f = (nu_ + 1) * z / ((nu_ + z * z) * scale_);
      by_parameter.add(kScale, by_f * z);
      by_parameter.add(kNu, 0.5 * (by_f * z * scale_ / nu_ - log_base));
      return {log_kernel, by_f};
    }
    const double side = datum.censoring == Censoring::left ? 1 : -1;
    const auto log_tail = [&](const double nu) { return Rf_pt(side * z, nu, 1, 1); };
    const double value = log_tail(nu_);
    const double by_z = side * std::exp(log_peak_ + log_kernel - value);
    if (by_parameter.is_wanted()) {
      by_parameter.add(kScale, -by_z * z / scale_);
      // The tail's derivative in the degrees of freedom has no closed form.
      const double step = 1e-5 * nu_;
      by_parameter.add(kNu, (log_tail(nu_ + step) - log_tail(nu_ - step)) / (2 * step));
    }
    return {value, -by_z / scale_};
  }

  double constant(const Datum& datum, const GradientSum by_parameter) const override {
    if (datum.censoring != Censoring::none) return 0;
    by_parameter.add(kScale, -1 / scale_);
    by_parameter.add(kNu, log_peak_by_nu_);
    return log_peak_ - std::log(scale_);
  }

  double cdf(const double y, const double f) const override {
    return Rf_pt((y - f) / scale_, nu_, 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return f + scale_ * Rf_qt(probability, nu_, 1, 0);
  }
  double draw(const double f) const override { return f + scale_ * Rf_rt(nu_); }
  Normal locate(const Datum& datum) const override { return {datum.value, scale_ * scale_}; }
  double analytic_width() const override { return scale_ * std::min(std::sqrt(nu_), 1.0); }
  Normal moments(const Normal f) const override {
    return {f.mean, nu_ > 2 ? f.variance + scale_ * scale_ * nu_ / (nu_ - 2) : HUGE_VAL};
  }

 private:
  static constexpr Index kScale = 0;
  static constexpr Index kNu = 1;

  const double scale_;
  const double nu_;
  const double log_peak_;
  const double log_peak_by_nu_;
};

}  // namespace coregp
