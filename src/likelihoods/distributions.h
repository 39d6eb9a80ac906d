// The distribution functions that the likelihoods share. Include this last: Rmath.h defines macros
// with everyday names.
#pragma once

#include <cmath>

#include "likelihoods/likelihood.h"

#include <Rmath.h>

namespace coregp {

constexpr double kLogRootTwoPi = 0.91893853320467274178;

inline double normal_cdf(const double z) { return 0.5 * std::erfc(-z * 0.70710678118654752440); }
inline double log_normal_cdf(const double z) { return Rf_pnorm5(z, 0, 1, 1, 1); }
inline double log_normal_density(const double z) { return -0.5 * z * z - kLogRootTwoPi; }
inline double normal_quantile(const double p) { return Rf_qnorm5(p, 0, 1, 1, 0); }

// Within this, an exponential and its square stay finite.
constexpr double kLargestExponent = 300;
inline double bounded_exp(const double x) {
  return std::exp(x < kLargestExponent ? x : kLargestExponent);
}

// The mean and variance of e^f.
inline Normal lognormal_moments(const Normal f) {
  const double mean = std::exp(f.mean + f.variance / 2);
  return {mean, mean * mean * std::expm1(f.variance)};
}

// log(1 + e^x) and its derivative.
struct Softplus {
  static constexpr double kAnalyticWidth = 3.14;  // 1 + e^x is 0 at iπ
  explicit Softplus(const double x) {
    const double small = std::exp(-std::abs(x));
    value = (x > 0 ? x : 0) + std::log1p(small);
    slope = (x > 0 ? 1 : small) / (1 + small);
  }
  double value;
  double slope;
};

// log Φ(z) and its derivative.
struct LogNormalCdf {
  static constexpr double kAnalyticWidth = 2.8;  // Φ is 0 at 1.92 + 2.82i
  explicit LogNormalCdf(const double z)
      : value(log_normal_cdf(z)), slope(z < -1e4 ? -z : std::exp(log_normal_density(z) - value)) {}
  double value;
  double slope;
};

}  // namespace coregp
