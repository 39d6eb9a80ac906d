#include "likelihoods/normal_mixture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "likelihoods/distributions.h"

namespace coregp {
namespace {

// A Taylor series of this order is good to about 1e-9 sds over a step of so many sds, at |z| <= 2.
constexpr int kOrder = 7;
constexpr double kLastStep = 0.2;
constexpr int kMostSteps = 200;

// The probability below a point plus h units is the sum of terms[j] h^j / j!.
using TailSeries = std::array<double, kOrder + 1>;

// Of `side` times the variable, where `side` is 1 or -1. The derivatives of the normal density are
// φ(z) He_j(-z), for the Hermite polynomials He_j.
TailSeries lower_tail(const NormalMixture& mixture, const double side, const double at,
                      const double unit) {
  TailSeries terms{};
  for (const auto& [normal, weight] : mixture) {
    if (normal.variance == 0) {
      terms[0] += at >= side * normal.mean ? weight : 0;
      continue;
    }
    const double inverse_sd = 1 / std::sqrt(normal.variance);
    const double z = (at - side * normal.mean) * inverse_sd;
    terms[0] += weight * normal_cdf(z);
    const double rate = unit * inverse_sd;
    double term = weight * rate * std::exp(log_normal_density(z));
    double previous = 0;
    for (int j = 1; j <= kOrder; ++j) {
      terms[j] += term;
      previous = std::exchange(term, -rate * (z * term + (j - 1) * rate * previous));
    }
  }
  return terms;
}

// Takes a small `step` on to where the series is zero, by Newton's method.
double series_root(const TailSeries& terms, double step) {
  for (int i = 0; i < 2; ++i) {
    double value = terms[0];
    double slope = 0;
    double power = 1;
    for (int j = 1; j <= kOrder; ++j) {
      slope += terms[j] * power;
      power *= step * (1.0 / j);
      value += terms[j] * power;
    }
    step -= value / slope;
  }
  return step;
}

}  // namespace

Normal matched_normal(const NormalMixture& mixture) {
  Normal matched{0, 0};
  for (const auto& [normal, weight] : mixture) matched.mean += weight * normal.mean;
  for (const auto& [normal, weight] : mixture) {
    const double deviation = normal.mean - matched.mean;
    matched.variance += weight * (normal.variance + deviation * deviation);
  }
  return matched;
}

// The quantile lies between those of the components. Halley steps start from the matched normal's,
// and bisection takes over from any step that leaves the bracket or fails to shrink. A short one
// is finished on the Taylor series. An upper quantile is found as a lower one of the mirror image,
// where small probabilities keep their digits.
double mixture_quantile(const NormalMixture& mixture, const double z) {
  const double side = z > 0 ? -1 : 1;
  const auto quantile_of = [&](const Normal normal) {
    return side * (normal.mean + z * std::sqrt(normal.variance));
  };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double least_variance = HUGE_VAL;
  for (const Component& component : mixture) {
    const double own = quantile_of(component.normal);
    low = std::min(low, own);
    high = std::max(high, own);
    least_variance = std::min(least_variance, component.normal.variance);
  }
  if (low == high) return side * low;

  const double probability = normal_cdf(side * z);
  const Normal matched = matched_normal(mixture);
  const double unit = std::sqrt(matched.variance);
  const double reach = kLastStep * std::sqrt(least_variance) / std::max(1.0, std::abs(z) / 2);
  double at = std::clamp(quantile_of(matched), low, high);
  double last_step = HUGE_VAL;
  for (int i = 0; i < kMostSteps; ++i) {
    TailSeries excess = lower_tail(mixture, side, at, unit);
    excess[0] -= probability;
    (excess[0] < 0 ? low : high) = at;
    const double newton = -excess[0] / excess[1];
    const double halley = newton / std::clamp(1 + newton * excess[2] / (2 * excess[1]), 0.5, 2.0);
    if (unit * std::abs(newton) < reach) return side * (at + unit * series_root(excess, halley));
    const double next = at + unit * halley;
    const bool is_closing = next > low && next < high && std::abs(next - at) < last_step / 2;
    last_step = is_closing ? std::abs(next - at) : (high - low) / 2;
    at = is_closing ? next : (low + high) / 2;
    if (at == low || at == high) break;
  }
  return side * at;
}

}  // namespace coregp
