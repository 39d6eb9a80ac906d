// y = f + scale * t noise, possibly censored. Parameters: the scale and the degrees of freedom.
#pragma once

#include "likelihoods/likelihood.h"
#include "likelihoods/distributions.h"

namespace coregp {

class StudentT final : public Likelihood {
 public:
  explicit StudentT(const double* parameters)
      : scale_(parameters[0]),
        nu_(parameters[1]),
        log_peak_(Rf_dt(0, nu_, 1)),
        log_peak_by_nu_(0.5 * (Rf_digamma((nu_ + 1) / 2) - Rf_digamma(nu_ / 2) - 1 / nu_)) {}

  Index n_parameters() const override { return 2; }

  Score score(const Datum& datum, const double f) const override {
    const double z = (datum.value - f) / scale_;
    const double log_base = std::log1p(z * z / nu_);
    const double log_kernel = -0.5 * (nu_ + 1) * log_base;
    if (datum.censoring == Censoring::none) {
      const double pull = (nu_ + 1) * z / (nu_ + z * z);
      return {log_kernel, pull / scale_, 0, {pull * z / scale_, 0.5 * (pull * z / nu_ - log_base)}};
    }
    const double side = datum.censoring == Censoring::left ? 1 : -1;
    const auto log_tail = [&](const double nu) { return Rf_pt(side * z, nu, 1, 1); };
    const double value = log_tail(nu_);
    const double by_z = side * std::exp(log_peak_ + log_kernel - value);
    // The tail's derivative in the degrees of freedom has no closed form.
    const double step = 1e-5 * nu_;
    const double by_nu = (log_tail(nu_ + step) - log_tail(nu_ - step)) / (2 * step);
    return {value, -by_z / scale_, 0, {-by_z * z / scale_, by_nu}};
  }

  Score constant(const Datum& datum) const override {
    if (datum.censoring != Censoring::none) return {};
    return {log_peak_ - std::log(scale_), 0, 0, {-1 / scale_, log_peak_by_nu_}};
  }

  double cdf(const double y, const double f) const override {
    return Rf_pt((y - f) / scale_, nu_, 1, 0);
  }
  double quantile(const double probability, const double f) const override {
    return f + scale_ * Rf_qt(probability, nu_, 1, 0);
  }
  Normal locate(const Datum& datum) const override { return {datum.value, scale_ * scale_}; }
  Normal moments(const Normal f) const override {
    return {f.mean, nu_ > 2 ? f.variance + scale_ * scale_ * nu_ / (nu_ - 2) : HUGE_VAL};
  }

 private:
  const double scale_;
  const double nu_;
  const double log_peak_;
  const double log_peak_by_nu_;
};

}  // namespace coregp
