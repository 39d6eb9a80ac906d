// y has mean μ = e^f and variance φ μ^p, for 1 < p < 2. It is the sum of a Poisson number of gamma
// lumps, and so is 0 where there are none. Parameters: the power p and the dispersion φ.
//
//   The mean number of lumps is  λ = μ^(2 - p) / (φ (2 - p)).
//   Each has the shape           α = (2 - p) / (p - 1)
//   and the scale                γ = φ (p - 1) μ^(p - 1).
#pragma once

#include <unordered_map>
#include <vector>

#include "likelihoods/likelihood.h"

namespace coregp {

class Tweedie final : public Likelihood {
 public:
  explicit Tweedie(const Parameters& parameters);

  Index n_parameters() const override { return 2; }
  bool has_zeros() const override { return true; }

  Score score(const Datum& datum, double f, GradientSum by_parameter) const override;
  double constant(const Datum& datum, GradientSum by_parameter) const override;
  Score expected_score(const Datum& datum, Normal f, GradientSum by_parameter) const override;

  double cdf(double y, double f) const override;
  double quantile(double probability, double f) const override;
  double rough_quantile(double probability, double f) const override;
  double draw(double f) const override;
  Normal locate(const Datum& datum) const override;
  Normal moments(Normal f) const override;
  double link(double y) const override;
  double inverse_link(double f) const override;

  double predictive_cdf(double y, Normal f) const override;

 private:
  // The parts of a term of the density's series that depend only on the number j of lumps.
  struct Divisor {
    double log;    // log j! + log Γ(jα)
    double slope;  // ψ(jα)
  };

  double log_lumps(const double f) const { return lumps_power_ * f - log_lumps_unit_; }
  double log_scale(const double f) const { return scale_power_ * f + log_scale_unit_; }
  Score mean_score(const Datum& datum, Normal f, GradientSum by_parameter) const;
  Divisor divisor(double j) const;
  double cdf_of_few(double lumps, double log_ratio, std::vector<double>& gamma_cdfs) const;
  double cdf_of_many(double lumps, double log_ratio) const;

  const double lumps_power_;  // 2 - p
  const double scale_power_;  // p - 1
  const double shape_;
  const double dispersion_;
  const double log_lumps_unit_;  // log φ (2 - p)
  const double log_scale_unit_;  // log φ (p - 1)
  // Both only save time: no result depends on what they hold.
  mutable std::vector<Divisor> divisors_;
  mutable std::unordered_map<double, std::vector<double>> gamma_cdfs_;  // by log(y / γ)
};

}  // namespace coregp
