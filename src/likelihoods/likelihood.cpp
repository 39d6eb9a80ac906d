// Every likelihood by the name that R gives it, and their shared integrals over a normal f.
#include "likelihoods/likelihood.h"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>
#include <utility>

#include "likelihoods/quadrature.h"
// These bring in the macros of Rmath.h.
#include "likelihoods/bernoulli.h"
#include "likelihoods/beta.h"
#include "likelihoods/gamma.h"
#include "likelihoods/gaussian.h"
#include "likelihoods/negative_binomial.h"
#include "likelihoods/poisson.h"
#include "likelihoods/student_t.h"
#include "likelihoods/tweedie.h"

namespace coregp {
namespace {

// Counts much above e^30 are too large to search one by one in double precision.
constexpr double kLogHugeCount = 30;
// A step this long on a log or logit scale crosses every double.
constexpr double kWidestLink = 1500;

template <typename Type>
std::unique_ptr<Likelihood> make(const Parameters& parameters) {
  return std::make_unique<Type>(parameters);
}

// The mode of p(y | f) N(f) by bisection, with the variance that its curvature implies.
Normal posterior_peak(const Likelihood& likelihood, const Datum& datum, const Normal f) {
  const auto slope = [&](const double at) {
    return likelihood.score(datum, at, {}).by_mean - (at - f.mean) / f.variance;
  };
  const double sd = std::sqrt(f.variance);
  const double direction = slope(f.mean) > 0 ? 1 : -1;
  double near = f.mean;
  double far = near + direction * sd;
  for (int i = 0; i < 100 && direction * slope(far) > 0; ++i) far += far - f.mean;
  for (int i = 0; i < 30; ++i) {
    const double middle = (near + far) / 2;
    (direction * slope(middle) > 0 ? near : far) = middle;
  }
  const double step = 1e-3 * std::min(sd, std::sqrt(likelihood.locate(datum).variance));
  const double curvature = (slope(near - step) - slope(near + step)) / (2 * step);
  return {near, curvature > 1 / f.variance ? 1 / curvature : f.variance};
}

// With n nodes, the error is about n! (sd / width)^2n. The smaller rules keep that under 1e-11.
const Rule& rule_for(const double sd, const double width) {
  static const std::array<Rule, 4> rules{gauss_hermite(6), gauss_hermite(10), gauss_hermite(16),
                                         gauss_hermite(30)};
  return rules[sd < 0.07 * width ? 0 : sd < 0.13 * width ? 1 : sd < 0.17 * width ? 2 : 3];
}

// For a smooth step, the trapezoid rule's error falls exponentially with the spacing, and is about
// 1e-8 at this one. The nodes go down from high f, until the cdf has reached 1.
double cdf_by_trapezoids(const Likelihood& likelihood, const double y, const Normal f,
                         const Normal step) {
  const double sd = std::sqrt(f.variance);
  const double spacing = 1 / std::sqrt(1 + 5 * f.variance / step.variance);
  const int n_each_side = static_cast<int>(6 / spacing) + 1;
  double sum = 0;
  double below = 0;
  for (int k = n_each_side; k >= -n_each_side; --k) {
    if (below < 1 - 1e-10) below = likelihood.cdf(y, f.mean + sd * spacing * k);
    sum += std::exp(log_normal_density(spacing * k)) * below;
  }
  return std::min(spacing * sum, 1.0);
}

}  // namespace

double Parameters::operator[](const Index k) const {
  if (offset < 0 || offset + k >= all.size()) {
    throw std::invalid_argument("A likelihood has too few parameters.");
  }
  return all[offset + k];
}

std::unique_ptr<Likelihood> make_likelihood(const LikelihoodSpec& spec, const Vector& parameters) {
  static const std::map<std::string, decltype(&make<Gaussian>)> makers{
      {"bernoulli_logit", make<Bernoulli<Logit>>},
      {"bernoulli_probit", make<Bernoulli<Probit>>},
      {"beta", make<Beta>},
      {"binomial_logit", make<Bernoulli<Logit>>},
      {"binomial_probit", make<Bernoulli<Probit>>},
      {"gamma", make<Gamma>},
      {"gaussian", make<Gaussian>},
      {"negative_binomial", make<NegativeBinomial>},
      {"poisson", make<Poisson>},
      {"student_t", make<StudentT>},
      {"tweedie", make<Tweedie>},
  };
  const auto found = makers.find(spec.family);
  if (found == makers.end()) {
    throw std::invalid_argument("The " + spec.family + " likelihood is unknown.");
  }
  return found->second({parameters, spec.offset, spec.trials});
}

double Likelihood::draw(const double f) const { return quantile(unif_rand(), f); }

// The derivatives are those of the quadrature sum itself, so that they agree with its value.
Score Likelihood::expected_score(const Datum& datum, const Normal f,
                                 const GradientSum by_parameter) const {
  const double sd = std::max(std::sqrt(f.variance), 1e-5 * std::sqrt(locate(datum).variance));
  Score total{constant(datum, by_parameter)};
  for (const Node& node : rule_for(sd, analytic_width())) {
    const Score term = score(datum, f.mean + sd * node.position, by_parameter.times(node.weight));
    total.value += node.weight * term.value;
    total.by_mean += node.weight * term.by_mean;
    total.by_variance += node.weight * term.by_mean * node.position / (2 * sd);
  }
  return total;
}

double Likelihood::log_predictive(const Datum& datum, const Normal f) const {
  if (f.variance <= 1e-14 * locate(datum).variance) {
    return score(datum, f.mean, {}).value + constant(datum, {});
  }
  const double sd = std::sqrt(f.variance);
  Rule rule = panels({f, posterior_peak(*this, datum, f), locate(datum)});
  double largest = -HUGE_VAL;
  for (Node& node : rule) {
    node.position =
        score(datum, node.position, {}).value + log_normal_density((node.position - f.mean) / sd);
    largest = std::max(largest, node.position);
  }
  double sum = 0;
  for (const Node& node : rule) sum += node.weight * std::exp(node.position - largest);
  return largest + std::log(sum / sd) + constant(datum, {});
}

// As a function of f, cdf(y, f) is a smooth step. Gauss-Hermite quadrature suffices where f varies
// by less than the step's width, and even nodes up to a few times that. Beyond, the nodes must
// crowd around the step.
double Likelihood::predictive_cdf(const double y, const Normal f) const {
  if (is_discrete() && y < 0) return 0;
  if (std::isinf(y)) return y > 0 ? 1 : 0;
  static const Rule rule = gauss_hermite(12);
  const double sd = std::sqrt(f.variance);
  const Normal step = step_at(y);
  double sum = 0;
  if (f.variance <= 0.4 * step.variance) {
    for (const Node& node : rule) sum += node.weight * cdf(y, f.mean + sd * node.position);
    return std::min(sum, 1.0);
  }
  if (f.variance <= 16 * step.variance) return cdf_by_trapezoids(*this, y, f, step);
  for (const Node& node : panels({f, step})) {
    const double z = (node.position - f.mean) / sd;
    if (std::abs(z) > 7) continue;
    sum += node.weight * std::exp(log_normal_density(z)) / sd * cdf(y, node.position);
  }
  return std::min(sum, 1.0);
}

double Likelihood::predictive_quantile(const double probability, const Normal f) const {
  return invert({[&](const double y) { return predictive_cdf(y, f); }, 1e-8}, probability, f);
}

// Brackets the quantile from a normal approximation, then closes in: by bisection for a count, and
// otherwise by the Illinois method on the normal scale, where the cdf is nearly straight.
double Likelihood::invert(const Distribution& target, const double probability,
                          const Normal f) const {
  if (has_zeros() && target.cdf(0) >= probability) return 0;
  const double z = normal_quantile(probability);
  const auto excess = [&](const double at) {
    return normal_quantile(std::clamp(target.cdf(inverse_link(at)), 1e-16, 1 - 1e-16)) - z;
  };
  // The first guess splits z between f and the noise, by their shares of the variance.
  const double noise = step_at(rough_quantile(0.5, std::min(f.mean, kLogHugeCount))).variance;
  const double share = std::sqrt(f.variance / (f.variance + noise));
  const double latent = f.mean + z * share * std::sqrt(f.variance);
  if (is_discrete() && latent > kLogHugeCount) {
    const double mean = moments({latent, 0}).mean;
    if (std::log(mean) > kLogHugeCount) return mean;
  }
  double low = link(rough_quantile(normal_cdf(z * std::sqrt(1 - share * share)), latent));
  double high = low;
  double at_low = excess(low);
  double at_high = at_low;
  double step = is_discrete() ? std::ceil(0.02 * low + 0.5) : 0.1 * std::sqrt(f.variance + noise);
  for (int i = 0; i < 200 && (at_low >= 0 || at_high < 0); ++i, step *= 2) {
    if (at_high < 0) {
      low = std::exchange(high, high + step);
      at_low = std::exchange(at_high, excess(high));
    } else {
      high = std::exchange(low, low - step);
      at_high = std::exchange(at_low, excess(low));
    }
    // A proportion may be nearer to 0 or 1 than a double can say.
    if (step > kWidestLink && inverse_link(low) == inverse_link(high)) return inverse_link(high);
  }
  for (int i = 0; i < 100; ++i) {
    if (is_discrete() && high - low <= 1) break;
    const double next = is_discrete() ? std::floor((low + high) / 2)
                                      : low + (high - low) * at_low / (at_low - at_high);
    const double at_next = excess(next);
    if (!is_discrete() && std::abs(at_next) < target.tolerance) return inverse_link(next);
    (at_next < 0 ? low : high) = next;
    (at_next < 0 ? at_low : at_high) = at_next;
    if (i > 3) (at_next < 0 ? at_high : at_low) /= 2;
  }
  return inverse_link(high);
}

}  // namespace coregp
