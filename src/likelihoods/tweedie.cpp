#include "likelihoods/tweedie.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

// This brings in the macros of Rmath.h.
#include "likelihoods/distributions.h"

namespace coregp {
namespace {

// Up to so many lumps, sums take every count in turn, and what they share is remembered.
constexpr double kFewLumps = 100;
// Beyond so many, a count and the next are one double.
constexpr double kMostLumps = 1e15;
constexpr double kNegligible = 1e-16;

// The sum over j >= 1 of a smooth bump with this peak and sd. `add(j, stride)` takes a term that
// stands for `stride` of them, and says whether it mattered. At two terms to an sd, the error is
// far below rounding.
template <typename Add>
void sum_outwards(const double peak, const double sd, const Add& add) {
  const double stride = std::max(1.0, std::floor(sd / 2));
  const double first = std::max(1.0, std::round(peak));
  for (const int side : {1, -1}) {
    for (int k = side > 0 ? 0 : 1; k < 1000; ++k) {
      const double j = first + side * k * stride;
      if (j < 1 || !add(j, stride)) break;
    }
  }
}

}  // namespace

Tweedie::Tweedie(const Parameters& parameters)
    : lumps_power_(2 - parameters[0]),
      scale_power_(parameters[0] - 1),
      shape_(lumps_power_ / scale_power_),
      dispersion_(parameters[1]),
      log_lumps_unit_(std::log(dispersion_ * lumps_power_)),
      log_scale_unit_(std::log(dispersion_ * scale_power_)) {}

// The mean of -λ - y / γ.
Score Tweedie::mean_score(const Datum& datum, const Normal f,
                          const GradientSum by_parameter) const {
  const double a = lumps_power_;
  const double b = scale_power_;
  if (!(a > 0 && b > 0)) throw std::invalid_argument("A Tweedie `power` must be between 1 and 2.");
  const double lumps = bounded_exp(log_lumps(f.mean) + a * a * f.variance / 2);
  const double ratio = datum.value * bounded_exp(b * b * f.variance / 2 - log_scale(f.mean));
  by_parameter.add(
      0, lumps * (f.mean + a * f.variance - 1 / a) + ratio * (f.mean - b * f.variance + 1 / b));
  by_parameter.add(1, (lumps + ratio) / dispersion_);
  return {-lumps - ratio, b * ratio - a * lumps, -(a * a * lumps + b * b * ratio) / 2};
}

Score Tweedie::score(const Datum& datum, const double f, const GradientSum by_parameter) const {
  return mean_score(datum, {f, 0}, by_parameter);
}

Score Tweedie::expected_score(const Datum& datum, const Normal f,
                              const GradientSum by_parameter) const {
  Score total = mean_score(datum, f, by_parameter);
  total.value += constant(datum, by_parameter);
  return total;
}

Tweedie::Divisor Tweedie::divisor(const double j) const {
  const auto at = [&](const double count) -> Divisor {
    return {std::lgamma(count + 1) + std::lgamma(count * shape_), Rf_digamma(count * shape_)};
  };
  if (j > kFewLumps) return at(j);
  while (static_cast<double>(divisors_.size()) < j) {
    divisors_.push_back(at(static_cast<double>(divisors_.size() + 1)));
  }
  return divisors_[static_cast<std::size_t>(j) - 1];
}

// log Σ z^j / (y j! Γ(jα)) over the number j of lumps, where z = λ (y / γ)^α is free of μ.
double Tweedie::constant(const Datum& datum, const GradientSum by_parameter) const {
  if (datum.value == 0) return 0;
  const double log_y = std::log(datum.value);
  const double log_ratio = log_y - log_scale_unit_;
  const double log_z = shape_ * log_ratio - log_lumps_unit_;
  const double peak = std::min(bounded_exp(log_lumps(log_y)), kMostLumps);
  // Terms are relative to the larger of the two beside the peak.
  const double below = std::max(1.0, std::floor(peak));
  const double largest =
      std::max(below * log_z - divisor(below).log, (below + 1) * log_z - divisor(below + 1).log);
  double sum = 0;
  double counts = 0;
  double digammas = 0;
  sum_outwards(peak, std::sqrt(peak * scale_power_), [&](const double j, const double stride) {
    const Divisor own = divisor(j);
    const double term = stride * bounded_exp(j * log_z - own.log - largest);
    sum += term;
    counts += term * j;
    digammas += term * j * own.slope;
    return term > kNegligible || std::abs(j - peak) < 1;
  });
  // α has the derivative -1 / (p - 1)² in p.
  const double by_shape = (counts * log_ratio - digammas) / sum;
  by_parameter.add(0, counts / sum * (1 / lumps_power_ - shape_ / scale_power_) -
                          by_shape / (scale_power_ * scale_power_));
  by_parameter.add(1, -counts / sum / (scale_power_ * dispersion_));
  return largest + std::log(sum) - log_y;
}

// Σ P(j lumps) P(their sum ≤ y), for log_ratio = log(y / γ). `gamma_cdfs` holds the second factors
// from j = 1 as far as they are known, and gains those that are needed.
double Tweedie::cdf_of_few(const double lumps, const double log_ratio,
                           std::vector<double>& gamma_cdfs) const {
  double chance = std::exp(-lumps);
  double sum = chance;
  for (std::size_t k = 0;; ++k) {
    const auto j = static_cast<double>(k + 1);
    if (k == gamma_cdfs.size())
      gamma_cdfs.push_back(Rf_pgamma(bounded_exp(log_ratio), j * shape_, 1, 1, 0));
    chance *= lumps / j;
    sum += chance * gamma_cdfs[k];
    if (!((j > lumps ? chance : 1) * gamma_cdfs[k] > kNegligible)) return std::min(sum, 1.0);
  }
}

double Tweedie::cdf_of_many(const double lumps, const double log_ratio) const {
  const double ratio = bounded_exp(log_ratio);
  const double reach = 12 * std::sqrt(lumps) + 40;
  // The lumps that y has room for are about ratio / α, with an sd of √ratio / α.
  if (ratio + 12 * std::sqrt(ratio) + 40 < (lumps - reach) * shape_) return 0;
  if (lumps > kMostLumps) return ratio < lumps * shape_ ? 0 : 1;
  double sum = 0;
  sum_outwards(lumps, std::sqrt(lumps * scale_power_), [&](const double j, const double stride) {
    const double chance = stride * Rf_dpois(j, lumps, 0);
    sum += chance * Rf_pgamma(ratio, j * shape_, 1, 1, 0);
    return chance > kNegligible;
  });
  return std::min(sum, 1.0);
}

double Tweedie::cdf(const double y, const double f) const {
  const double lumps = bounded_exp(log_lumps(f));
  if (y <= 0) return y < 0 ? 0 : std::exp(-lumps);
  const double log_ratio = std::log(y) - log_scale(f);
  if (lumps > kFewLumps) return cdf_of_many(lumps, log_ratio);
  std::vector<double> gamma_cdfs;
  return cdf_of_few(lumps, log_ratio, gamma_cdfs);
}

// The trapezoid rule, with its nodes where log(y / γ) is a multiple of a power of 2. Other values
// of y and other rows then meet the same gamma cdfs, which are nearly all of the work.
double Tweedie::predictive_cdf(const double y, const Normal f) const {
  if (y < 0) return 0;
  const double sd = std::sqrt(f.variance);
  const double width = std::min(1 / std::sqrt(1 / f.variance + 1 / step_at(y).variance), 0.75);
  if (y == 0 || std::isinf(y) || sd < 1e-4 || sd > 20 * width)
    return Likelihood::predictive_cdf(y, f);
  if (gamma_cdfs_.size() > 20000) gamma_cdfs_.clear();
  const double spacing = std::exp2(std::floor(std::log2(0.9 * width * scale_power_)));
  const double centre = std::log(y) - log_scale(f.mean);
  const double nearest = std::round(centre / spacing);
  const double ratio_sd = scale_power_ * sd;
  const int n_each_side = static_cast<int>(7 * ratio_sd / spacing) + 1;
  double sum = 0;
  for (int k = -n_each_side; k <= n_each_side; ++k) {
    const double log_ratio = (nearest + k) * spacing;
    const double z = (centre - log_ratio) / ratio_sd;
    const double lumps = bounded_exp(log_lumps(f.mean + sd * z));
    sum += std::exp(log_normal_density(z)) *
           (lumps > kFewLumps ? cdf_of_many(lumps, log_ratio)
                              : cdf_of_few(lumps, log_ratio, gamma_cdfs_[log_ratio]));
  }
  return std::min(sum * spacing / ratio_sd, 1.0);
}

double Tweedie::quantile(const double probability, const double f) const {
  return invert({[&](const double y) { return cdf(y, f); }, 1e-10}, probability, {f, 0});
}

// From a lognormal with about the moments of the values above 0.
double Tweedie::rough_quantile(const double probability, const double f) const {
  const double lumps = std::max(bounded_exp(log_lumps(f)), 1e-300);
  const double present = -std::expm1(-lumps);
  const double share = std::clamp(1 - (1 - probability) / present, 0.01, 1 - 1e-12);
  const double count = lumps / present;
  const double variance = std::log1p((1 / shape_ + present) / count);
  return inverse_link(std::log(count * shape_) + log_scale(f) - variance / 2 +
                      std::sqrt(variance) * normal_quantile(share));
}

double Tweedie::draw(const double f) const {
  const double lumps = Rf_rpois(bounded_exp(log_lumps(f)));
  return lumps == 0 ? 0 : bounded_exp(log_scale(f)) * Rf_rgamma(lumps * shape_, 1);
}

// As for a Poisson count of the lumps that y suggests.
Normal Tweedie::locate(const Datum& datum) const {
  const bool is_zero = datum.value <= 0;
  const double lumps = is_zero ? 0 : bounded_exp(log_lumps(std::log(datum.value)));
  const double steepest = is_zero ? lumps_power_ : std::max(lumps_power_, scale_power_);
  return {(std::log(lumps + 0.5) + log_lumps_unit_) / lumps_power_,
          1 / (lumps_power_ * lumps + steepest * steepest)};
}

Normal Tweedie::moments(const Normal f) const {
  const double power = 1 + scale_power_;
  const Normal mu = lognormal_moments(f);
  return {mu.mean, mu.variance + dispersion_ * std::exp(power * (f.mean + power * f.variance / 2))};
}

double Tweedie::link(const double y) const {
  return std::log(std::max(y, std::numeric_limits<double>::min()));
}

double Tweedie::inverse_link(const double f) const { return std::exp(f); }

}  // namespace coregp
