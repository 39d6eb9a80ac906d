#include "likelihoods/predictive.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "likelihoods/distributions.h"

namespace coregp {
namespace {

// Merging may move a quantile by about this share of the distribution's sd, at worst.
constexpr double kMergingBudget = 0.02;
// The normal score of a 99% interval. Beyond it, single components rule the tails: none are merged,
// and their cdfs are exact.
constexpr double kFarthestRough = 2.6;

// Components that are treated as one.
struct Cluster {
  Component latent;
  double noise;    // the variance that the likelihood adds, on the scale of f
  Vector powered;  // the mean of the likelihood's parameters, each raised to its power
};

// Merging keeps the mean and variance, but loses skewness and kurtosis. This is roughly the shift
// that their loss gives to a 95% limit, in sds, by the Cornish-Fisher expansion.
double merging_error(const Cluster& a, const Cluster& b) {
  const double variance_a = a.latent.normal.variance + a.noise;
  const double variance_b = b.latent.normal.variance + b.noise;
  const double variance = std::min(variance_a, variance_b);
  const double apart = std::abs(a.latent.normal.mean - b.latent.normal.mean) / std::sqrt(variance);
  const double wider =
      std::max(std::abs(variance_a - variance_b), std::abs(a.noise - b.noise) / 2) / variance;
  const double weight = a.latent.weight * b.latent.weight / (a.latent.weight + b.latent.weight);
  return weight * (apart * wider + (apart * apart * apart + wider * wider) / 4);
}

void absorb(Cluster& into, const Cluster& other) {
  const double weight = into.latent.weight + other.latent.weight;
  const double share = other.latent.weight / weight;
  into.latent = {matched_normal({{into.latent.normal, 1 - share}, {other.latent.normal, share}}),
                 weight};
  into.noise += share * (other.noise - into.noise);
  into.powered += share * (other.powered - into.powered);
}

// Merges the most alike pair, again and again, until the errors would add up to more than `budget`.
void merge_alike(std::vector<Cluster>& clusters, double budget) {
  Index n = length(clusters);
  Matrix errors = Matrix::Constant(n, n, HUGE_VAL);  // of pair (a, b), for a > b
  const auto compare = [&](const Index a, const Index b) {
    errors(std::max(a, b), std::min(a, b)) = merging_error(clusters[a], clusters[b]);
  };
  for (Index a = 0; a < n; ++a) {
    for (Index b = 0; b < a; ++b) compare(a, b);
  }
  while (n > 1) {
    Index gone = 1;
    Index kept = 0;
    budget -= errors.topLeftCorner(n, n).minCoeff(&gone, &kept);
    if (!(budget >= 0)) return;
    absorb(clusters[kept], clusters[gone]);
    std::swap(clusters[gone], clusters[--n]);
    clusters.pop_back();
    for (Index other = 0; other < n; ++other) {
      if (other != kept) compare(kept, other);
      if (other != gone && gone < n) compare(gone, other);
    }
  }
}

// The predictive cdf to about 1e-4, which is closer than merging leaves it, from far fewer
// nodes. As a function of f, cdf(y, f) is a step down. A normal step near it has its expectation in
// closed form, and the trapezoid rule takes their difference, which vanishes away from the step.
double rough_cdf(const Likelihood& likelihood, const double y, const Normal f) {
  if (f.variance == 0 || std::isinf(y) || (likelihood.is_discrete() && y < 0)) {
    return likelihood.predictive_cdf(y, f);
  }
  constexpr double kNegligible = 1e-5;
  const Normal step = likelihood.step_at(y);
  const double sd = std::sqrt(f.variance);
  const double step_sd = std::sqrt(step.variance);
  const double range = 4.5 * sd;
  const double spacing = 1.1 / std::sqrt(1 / f.variance + 1 / step.variance);
  const double start = std::clamp(step.mean - f.mean, -range, range);
  double sum = normal_cdf((step.mean - f.mean) / std::sqrt(f.variance + step.variance));
  for (const double side : {-1.0, 1.0}) {
    double from_mean = start + side * spacing / 2;
    double left = 1;  // of the step, on this side
    while (left > kNegligible && std::abs(from_mean) < range) {
      const double exact = likelihood.cdf(y, f.mean + from_mean);
      const double normal = normal_cdf((step.mean - f.mean - from_mean) / step_sd);
      sum += spacing / sd * std::exp(log_normal_density(from_mean / sd)) * (exact - normal);
      left = side > 0 ? std::max(exact, normal) : 1 - std::min(exact, normal);
      from_mean += side * spacing;
    }
  }
  return sum;
}

}  // namespace

Predictive::Predictive(std::string family, Matrix parameters, Vector powers, const double trials)
    : family_(std::move(family)), parameters_(std::move(parameters)), powers_(std::move(powers)) {
  for (Index k = 0; k < n_components(); ++k) {
    likelihoods_.push_back(make_likelihood({family_, 0, trials}, parameters_.col(k)));
  }
}

double Predictive::cdf(const double y, const NormalMixture& latent) const {
  const double limit = likelihood(0).is_discrete() ? std::floor(y) : y;
  double sum = 0;
  for (Index k = 0; k < n_components(); ++k) {
    sum += latent[k].weight * likelihood(k).predictive_cdf(limit, latent[k].normal);
  }
  return std::min(sum, 1.0);
}

double Predictive::log_density(const Datum& datum, const NormalMixture& latent) const {
  if (n_components() == 1) return likelihood(0).log_predictive(datum, latent[0].normal);
  Vector terms = Vector::Constant(n_components(), -HUGE_VAL);
  for (Index k = 0; k < n_components(); ++k) {
    if (latent[k].weight == 0) continue;
    terms[k] = std::log(latent[k].weight) + likelihood(k).log_predictive(datum, latent[k].normal);
  }
  const double largest = terms.maxCoeff();
  if (std::isinf(largest)) return largest;
  return largest + std::log((terms.array() - largest).exp().sum());
}

Vector Predictive::quantiles(const Vector& z, const NormalMixture& latent) const {
  if (!is_normal()) return quantiles_by_quadrature(z, latent);
  NormalMixture noisy = latent;
  for (Index k = 0; k < n_components(); ++k)
    noisy[k].normal = likelihood(k).moments(latent[k].normal);
  return z.unaryExpr([&](const double own) { return mixture_quantile(noisy, own); });
}

// Each step of the search takes a quadrature for each component, so alike ones are merged first.
Vector Predictive::quantiles_by_quadrature(const Vector& z, const NormalMixture& latent) const {
  const auto of_one = [&](const Likelihood& own, const Normal f) -> Vector {
    return z.unaryExpr([&](const double at) {
      const double probability = normal_cdf(at);
      return f.variance == 0 ? own.quantile(probability, f.mean)
                             : own.predictive_quantile(probability, f);
    });
  };
  if (n_components() == 1) return of_one(likelihood(0), latent[0].normal);

  const Normal matched = matched_normal(latent);
  const double typical = likelihood(0).rough_quantile(0.5, std::min(matched.mean, 30.0));
  std::vector<Cluster> clusters;
  for (Index k = 0; k < n_components(); ++k) {
    if (latent[k].weight == 0) continue;
    clusters.push_back({latent[k], likelihood(k).step_at(typical).variance,
                        parameters_.col(k).array().pow(powers_.array())});
  }
  // Kurtosis moves a quantile in proportion to z³, so limits beyond 95% allow less merging.
  const double farthest = z.cwiseAbs().maxCoeff();
  const bool is_rough = farthest < kFarthestRough;
  if (is_rough) merge_alike(clusters, kMergingBudget / std::max(1.0, std::pow(farthest / 2, 3)));

  std::vector<std::unique_ptr<Likelihood>> merged;
  merged.reserve(clusters.size());
  for (const Cluster& cluster : clusters) {
    merged.push_back(make_likelihood({family_, 0, likelihood(0).trials()},
                                     cluster.powered.array().pow(powers_.array().inverse())));
  }
  if (clusters.size() == 1) return of_one(*merged[0], matched);
  const auto cdf = [&](const double y) {
    double sum = 0;
    for (std::size_t c = 0; c < clusters.size(); ++c) {
      const auto& [f, weight] = clusters[c].latent;
      sum += weight * (is_rough ? rough_cdf(*merged[c], y, f) : merged[c]->predictive_cdf(y, f));
    }
    return sum;
  };
  const Distribution mixture{cdf, kMergingBudget / 20};
  return z.unaryExpr(
      [&](const double at) { return merged[0]->invert(mixture, normal_cdf(at), matched); });
}

}  // namespace coregp
