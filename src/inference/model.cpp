#include "inference/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"

namespace coregp {

Model::Model(const Problem& problem, std::unique_ptr<Solver> solver)
    : jitter(problem.points, problem.structure.n_outputs),
      problem_(problem),
      regression_(std::move(solver), problem.design.expanded(problem.points),
                  problem.prior_precision, problem.method) {}

void Model::prepare(const Vector& parameters) {
  const bool first = !covariance_;
  covariance_.emplace(problem_.structure, parameters);
  likelihoods_.clear();
  for (const LikelihoodSpec& spec : problem_.likelihoods) {
    likelihoods_.push_back(make_likelihood(spec, parameters));
  }
  for (Index i = 0; first && i < problem_.points.size(); ++i) {
    if (!likelihoods_[problem_.points.output[i]]->is_conjugate(problem_.data[i])) {
      approximated_.push_back(i);
    }
  }
}

double Model::evaluate(const Vector& parameters, const double accuracy) {
  prepare(parameters);
  if (!has_sites()) return approximate({}).elbo;
  std::optional<Approximation> first;
  if (start.size() == length(approximated_)) {
    try {
      first = approximate(start);
    } catch (const NotPositiveDefinite&) {
      // Negative sites that suited other parameters need not suit these.
      const Vector weak = 1e-3 * start.precision.cwiseAbs();
      const auto negative = start.precision.array() < 0;
      first =
          approximate({negative.select(weak, start.precision), negative.select(0, start.shift)});
    }
  } else {
    first = approximate(cold_sites());
  }
  current_ = optimize_sites(
      std::move(*first), [this](const Sites& sites) { return approximate(sites); }, accuracy);
  return current_.elbo;
}

void Model::restore(const Vector& parameters) {
  prepare(parameters);
  if (start.size() == length(approximated_)) {
    current_ = approximate(start);
  } else {
    evaluate(parameters);
  }
}

// Each site starts as a cautious observation of where its datum alone would put f.
Sites Model::cold_sites() const {
  Sites sites{Vector(length(approximated_)), Vector(length(approximated_))};
  for (Index k = 0; k < sites.size(); ++k) {
    const Index i = approximated_[k];
    const Likelihood& likelihood = *likelihoods_[problem_.points.output[i]];
    const Normal located = likelihood.locate(problem_.data[i]);
    sites.precision[k] = 1 / (2 * located.variance);
    sites.shift[k] = sites.precision[k] * (located.mean - problem_.offset[i]) +
                     likelihood.score(problem_.data[i], located.mean).by_mean / 2;
  }
  return sites;
}

// The ELBO is the regression's log-likelihood, with each site's expected log density traded for
// that of the true likelihood.
Approximation Model::approximate(const Sites& sites) {
  const Points& points = problem_.points;
  System& system = regression_.next_system(*covariance_);
  Vector& noise = system.noise;
  auto response = system.columns.col(0);
  const Vector& parameters = covariance_->parameters;
  const Vector added = jitter.variances(*covariance_);
  for (Index i = 0, k = 0; i < points.size(); ++i) {
    const Index p = points.output[i];
    if (k < sites.size() && approximated_[k] == i) {
      noise[i] = 1 / sites.precision[k];
      response[i] = sites.shift[k++] * noise[i];
    } else {
      noise[i] =
          parameters[problem_.likelihoods[p].offset] + problem_.data[i].known_variance + added[p];
      response[i] = problem_.data[i].value - problem_.offset[i];
    }
  }
  regression_.condition();
  const Vector blank = Vector::Zero(sites.size());
  Approximation result{sites, regression_.log_likelihood(), blank, blank, blank, blank, {}};
  if (sites.size() == 0) return result;

  const Regression::Residuals residuals = regression_.residuals();
  const Vector& alpha = residuals.alpha;
  const Vector inverse_diagonal = regression_.solver().inverse_diagonal();
  result.scores.reserve(sites.size());
  for (Index k = 0; k < sites.size(); ++k) {
    const Index i = approximated_[k];
    const double site_variance = noise[i];
    const double influence = 1 - site_variance * inverse_diagonal[i];
    result.mean[k] = response[i] - site_variance * alpha[i];
    // Where f is all but known, rounding can make its variance negative.
    result.variance[k] = std::max(site_variance * influence, 1e-14 * std::abs(site_variance));
    const Likelihood& likelihood = *likelihoods_[points.output[i]];
    const double alone = likelihood.locate(problem_.data[i]).variance;
    result.uncertainty[k] = result.variance[k] + alone / static_cast<double>(sites.size()) +
                            (site_variance * residuals.absorbed.row(i)).squaredNorm();
    result.vagueness[k] = std::max(result.variance[k], alone);
    result.scores.push_back(likelihood.expected_score(
        problem_.data[i], {result.mean[k] + problem_.offset[i], result.variance[k]}));
    result.elbo += result.scores[k].value + 0.5 * (kLogTwoPi + std::log(std::abs(site_variance)) +
                                                   site_variance * alpha[i] * alpha[i] + influence);
  }
  if (!std::isfinite(result.elbo)) throw NotPositiveDefinite();
  return result;
}

// At the optimal sites, the ELBO's gradient over kernel parameters is the regression's.
Derivatives Model::differentiate(const Indices& free) {
  const Points& points = problem_.points;
  start = current_.sites;
  Indices noise_parameter(points.size());
  for (Index i = 0; i < points.size(); ++i) {
    noise_parameter[i] = problem_.likelihoods[points.output[i]].offset;
  }
  for (const Index i : approximated_) noise_parameter[i] = -1;

  Derivatives result;
  FreeParameters layout{length(free), Indices(covariance_->parameters.size(), -1), {}};
  for (Index k = 0; k < layout.count; ++k) layout.position[free[k]] = k;
  if (layout.count > 0) {
    layout.noise_position = noise_parameter;
    for (Index& index : layout.noise_position) index = index < 0 ? -1 : layout.position[index];
  }
  Gradient gradient = regression_.differentiate(layout);
  result.information = std::move(gradient.curvature.information);
  Vector by_noise = Vector::Zero(problem_.structure.n_outputs);
  for (Index i = 0; i < points.size(); ++i) {
    if (noise_parameter[i] < 0) continue;
    gradient.covariance.parameters[noise_parameter[i]] += gradient.noise[i];
    by_noise[points.output[i]] += gradient.noise[i];
  }
  jitter.add_gradient(*covariance_, by_noise, gradient.covariance);
  result.gradient = gradient.covariance.chained(*covariance_);
  result.by_b = std::move(gradient.covariance.b);
  add_likelihood_terms(layout, result);
  return result;
}

// The sites' share of the gradient, with the outer product of their scores as its information.
void Model::add_likelihood_terms(const FreeParameters& free, Derivatives& derivatives) const {
  for (Index k = 0; k < length(approximated_); ++k) {
    const Index p = problem_.points.output[approximated_[k]];
    const Index offset = problem_.likelihoods[p].offset;
    const auto& score = current_.scores[k].by_parameter;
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
