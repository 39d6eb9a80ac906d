#include "inference/variational.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"

namespace coregp {
namespace {

// Marginals come from differences at the scale of a pseudo-observation's noise, 1 / precision.
// Keeping precision * variance this far from zero leaves them half their digits, and lowers the
// ELBO by about its square.
constexpr double kLeastLeverage = 1e-7;

}  // namespace

Variational::Variational(const Problem& problem, Conditioning& conditioning,
                         const Vector& parameters)
    : problem_(problem),
      conditioning_(conditioning),
      covariance_(problem.structure, parameters),
      likelihoods_(make_likelihoods(problem.likelihoods, parameters)) {}

// For pseudo-observations t with noise variances s, and latent marginals N(m, v),
//   ELBO = the regression's log-likelihood + Σ E log p(y | f) - Σ E log N(t | f, s),
// where -E log N(t | f, s) = (log 2π|s| + ((t - m)² + v) / s) / 2.
Approximation Variational::at(const PseudoObservations& pseudo) {
  conditioning_.condition(covariance_, pseudo);
  Regression& regression = conditioning_.regression;
  const Vector blank = Vector::Zero(pseudo.size());
  Approximation result{pseudo, regression.log_likelihood(), blank, blank, blank, {}, {}};
  if (pseudo.size() == 0) return result;

  const Regression::Fitted fitted = regression.fitted();
  const bool is_trend_random = problem_.method == Method::reml;
  result.scores.reserve(pseudo.size());
  Index most_parameters = 0;
  for (const auto& own : likelihoods_)
    most_parameters = std::max(most_parameters, own->n_parameters());
  result.by_parameter = Matrix::Zero(most_parameters, pseudo.size());
  for (Index k = 0; k < pseudo.size(); ++k) {
    const Index i = problem_.approximated[k];
    const Datum& datum = problem_.data[i];
    const double noise = regression.system().noise[i];
    const double residual = pseudo.shift[k] * noise - fitted.mean[i];
    const double variance = fitted.variance[i] + (is_trend_random ? fitted.trend_variance[i] : 0);
    // Quadrature needs some spread, even where f is all but known.
    const Normal latent{fitted.mean[i] + problem_.offset[i],
                        std::max(variance, 1e-14 * std::abs(noise))};
    // The variance that the datum would leave f with by itself.
    const double alone = likelihood_at(i).locate(datum).variance;
    result.mean[k] = fitted.mean[i];
    result.metric[k] = latent.variance + alone / static_cast<double>(pseudo.size()) +
                       (is_trend_random ? 0 : fitted.trend_variance[i]);
    result.least_precision[k] = kLeastLeverage / std::max(latent.variance, alone);
    result.scores.push_back(
        likelihood_at(i).expected_score(datum, latent, {result.by_parameter.col(k).data()}));
    result.elbo += result.scores[k].value + 0.5 * (kLogTwoPi + std::log(std::abs(noise)) +
                                                   (residual * residual + variance) / noise);
  }
  if (!std::isfinite(result.elbo)) throw NotPositiveDefinite();
  return result;
}

Approximation Variational::optimize(const PseudoObservations& start, const double accuracy) {
  if (problem_.approximated.empty()) return at({});
  const bool is_warm = start.size() == length(problem_.approximated);
  return maximize_elbo(
      is_warm ? warm_start(start) : at(cold_start()),
      [this](const PseudoObservations& pseudo) { return at(pseudo); }, accuracy);
}

// Each is put where its datum alone would put f, with half of that precision.
PseudoObservations Variational::cold_start() const {
  const Index n = length(problem_.approximated);
  PseudoObservations pseudo{Vector(n), Vector(n)};
  for (Index k = 0; k < n; ++k) {
    const Index i = problem_.approximated[k];
    const Normal located = likelihood_at(i).locate(problem_.data[i]);
    pseudo.precision[k] = 1 / (2 * located.variance);
    pseudo.shift[k] = pseudo.precision[k] * (located.mean - problem_.offset[i]) +
                      likelihood_at(i).score(problem_.data[i], located.mean, {}).by_mean / 2;
  }
  return pseudo;
}

Approximation Variational::warm_start(const PseudoObservations& start) {
  try {
    return at(start);
  } catch (const NotPositiveDefinite&) {
    // Negative precisions that gave a distribution under other parameters need not under these.
    const Vector weak = 1e-3 * start.precision.cwiseAbs();
    const auto negative = start.precision.array() < 0;
    return at({negative.select(weak, start.precision), negative.select(0, start.shift)});
  }
}

// The outer product of the scores serves as the information.
void Variational::add_derivatives(const Approximation& optimum, const FreeParameters& free,
                                  Derivatives& derivatives) const {
  for (Index k = 0; k < length(problem_.approximated); ++k) {
    const Index p = problem_.points.output[problem_.approximated[k]];
    const Index offset = problem_.likelihoods[p].offset;
    const auto score = optimum.by_parameter.col(k);
    for (Index a = 0; a < likelihoods_[p]->n_parameters(); ++a) {
      derivatives.gradient[offset + a] += score[a];
      for (Index b = 0; b < likelihoods_[p]->n_parameters(); ++b) {
        const Index row = free.position[offset + a];
        const Index col = free.position[offset + b];
        if (row >= 0 && col >= 0) derivatives.information(row, col) += score[a] * score[b];
      }
    }
  }
}

}  // namespace coregp
