// A model and its data: the objective that is maximized, and the posterior at given parameters.
// Each observation that is not conjugate is stood in for by a Gaussian site, so exact inference is
// the case of no sites.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "inference/jitter.h"
#include "inference/regression.h"
#include "inference/sites.h"
#include "likelihoods/likelihood.h"

namespace coregp {

// Everything that does not change during a fit. Vectors follow the order of `points`.
struct Problem {
  Structure structure;
  Points points;
  std::vector<Datum> data;
  Vector offset;  // a known part of the trend
  Design design;
  Vector prior_precision;  // of each trend coefficient
  std::vector<LikelihoodSpec> likelihoods;
  Method method;
};

struct Derivatives {
  Vector gradient;           // over all parameters, on their natural scales
  std::vector<Matrix> by_b;  // the same over each B_q
  Matrix information;        // an estimate, over the free parameters
};

class Model {
 public:
  Model(const Problem& problem, std::unique_ptr<Solver> solver);

  // The log-likelihood, or the ELBO with the sites optimized to about `accuracy`. Throws
  // NotPositiveDefinite.
  double evaluate(const Vector& parameters, double accuracy = kFullAccuracy);
  // Only conditions, with the sites as they are.
  void restore(const Vector& parameters);

  // As in Solver.
  double drift(const Vector& parameters) {
    return regression_.solver().drift(Covariance(problem_.structure, parameters));
  }
  void adapt(const Vector& parameters, const Index neighbours) {
    regression_.solver().adapt(Covariance(problem_.structure, parameters), neighbours);
  }

  // At the last evaluation, whose sites then become the start for later ones. `free` lists the
  // parameters to give the information for, and may be empty.
  Derivatives differentiate(const Indices& free);

  Jitter jitter;
  // The sites that the next evaluation starts from; empty for a cold start.
  Sites start;

  const Problem& problem() const { return problem_; }
  Regression& regression() { return regression_; }
  const Sites& sites() const { return current_.sites; }
  bool has_sites() const { return !approximated_.empty(); }
  bool sites_converged() const { return current_.gap <= kConvergedGap; }
  // The part of each point's variance that is not f's, in the Gaussian regression.
  const Vector& noise() const { return regression_.system().noise; }

  static constexpr double kFullAccuracy = 1e-11;

 private:
  static constexpr double kConvergedGap = 1e-5;

  void prepare(const Vector& parameters);
  Sites cold_sites() const;
  Approximation approximate(const Sites& sites);
  void add_likelihood_terms(const FreeParameters& free, Derivatives& derivatives) const;

  const Problem& problem_;
  Regression regression_;
  Indices approximated_;  // the points that have sites

  std::optional<Covariance> covariance_;
  std::vector<std::unique_ptr<Likelihood>> likelihoods_;
  Approximation current_;
};

}  // namespace coregp
