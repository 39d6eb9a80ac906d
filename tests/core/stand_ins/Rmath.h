// Stands in for R's distribution functions, which have no build for the other platforms here. The
// normal and Poisson likelihoods need only the first three. The package's R tests cover the rest.
#pragma once

#include <cmath>
#include <stdexcept>

inline double Rf_lgammafn(const double x) { return std::lgamma(x); }

inline double Rf_pnorm5(const double x, const double mean, const double sd, const int is_lower,
                        const int is_log) {
  const double tail = std::erfc((is_lower != 0 ? mean - x : x - mean) / sd / std::sqrt(2)) / 2;
  return is_log != 0 ? std::log(tail) : tail;
}

inline double Rf_qnorm5(const double p, const double mean, const double sd, const int is_lower,
                        const int is_log) {
  double z = 0;
  for (int power = 4; power > -60; --power) {
    const bool is_short = (Rf_pnorm5(z, 0, 1, is_lower, is_log) < p) == (is_lower != 0);
    z += std::ldexp(is_short ? 1 : -1, power);
  }
  return mean + sd * z;
}

inline constexpr auto kNeedsR = [](auto... /*arguments*/) -> double {
  throw std::logic_error("This distribution function needs R.");
};
inline constexpr auto Rf_dgamma = kNeedsR, Rf_digamma = kNeedsR, Rf_dpois = kNeedsR,
                      Rf_dt = kNeedsR, Rf_lbeta = kNeedsR, Rf_lchoose = kNeedsR, Rf_pbeta = kNeedsR,
                      Rf_pbinom = kNeedsR, Rf_pgamma = kNeedsR, Rf_pnbinom_mu = kNeedsR,
                      Rf_ppois = kNeedsR, Rf_pt = kNeedsR, Rf_qbinom = kNeedsR, Rf_qgamma = kNeedsR,
                      Rf_qnbinom_mu = kNeedsR, Rf_qpois = kNeedsR, Rf_qt = kNeedsR,
                      Rf_rbeta = kNeedsR, Rf_rbinom = kNeedsR, Rf_rgamma = kNeedsR,
                      Rf_rnbinom_mu = kNeedsR, Rf_rpois = kNeedsR, Rf_rt = kNeedsR,
                      unif_rand = kNeedsR;
