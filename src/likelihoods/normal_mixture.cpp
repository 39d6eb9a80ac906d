#include "likelihoods/normal_mixture.h"

#include <algorithm>
#include <cmath>

#include "likelihoods/distributions.h"

namespace coregp {
namespace {

// Halley's method cubes the error, so after a step of this many sds about 1e-9 of one is left.
constexpr double kLastStep = 1e-3;
constexpr int kMostSteps = 200;

// The probability below a point, with its first two derivatives.
struct LowerTail {
  double probability = 0;
  double density = 0;
  double slope = 0;
};

// Of `side` times the variable, where `side` is 1 or -1.
LowerTail lower_tail(const NormalMixture& mixture, const double side, const double at) {
  LowerTail tail;
  for (const auto& [normal, weight] : mixture) {
    if (normal.variance == 0) {
      tail.probability += at >= side * normal.mean ? weight : 0;
      continue;
    }
    const double inverse_sd = 1 / std::sqrt(normal.variance);
    const double z = (at - side * normal.mean) * inverse_sd;
    const double density = weight * inverse_sd * std::exp(log_normal_density(z));
    tail.probability += weight * normal_cdf(z);
    tail.density += density;
    tail.slope -= density * z * inverse_sd;
  }
  return tail;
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
// and bisection takes over from any step that leaves the bracket or fails to shrink. An upper
// quantile is found as a lower one of the mirror image, where small probabilities keep their
// digits.
double mixture_quantile(const NormalMixture& mixture, const double z) {
  const double side = z > 0 ? -1 : 1;
  const auto quantile_of = [&](const Normal normal) {
    return side * (normal.mean + z * std::sqrt(normal.variance));
  };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double least_variance = HUGE_VAL;
  for (const Component& component : mixture) {
    low = std::min(low, quantile_of(component.normal));
    high = std::max(high, quantile_of(component.normal));
    least_variance = std::min(least_variance, component.normal.variance);
  }
  if (low == high) return side * low;

  const double probability = normal_cdf(side * z);
  double at = std::clamp(quantile_of(matched_normal(mixture)), low, high);
  double last_step = HUGE_VAL;
  for (int i = 0; i < kMostSteps; ++i) {
    const LowerTail tail = lower_tail(mixture, side, at);
    const double excess = tail.probability - probability;
    (excess < 0 ? low : high) = at;
    const double newton = excess / tail.density;
    const double next =
        at - newton / std::clamp(1 - newton * tail.slope / (2 * tail.density), 0.5, 2.0);
    if (std::abs(newton) < kLastStep * std::sqrt(least_variance)) return side * next;
    const bool is_closing = next > low && next < high && std::abs(next - at) < last_step / 2;
    last_step = is_closing ? std::abs(next - at) : (high - low) / 2;
    at = is_closing ? next : (low + high) / 2;
    if (at == low || at == high) break;
  }
  return side * at;
}

}  // namespace coregp
