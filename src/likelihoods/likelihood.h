// The distribution of a measurement y given the latent value f, at given parameter values.
// Implementations call R's distribution functions, so they stay on the session's own thread.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include "linalg/matrix.h"

namespace coregp {

// A censored value is the limit that the measurement fell below (left) or above (right).
enum class Censoring { none, left, right };

struct Datum {
  double value;
  Censoring censoring = Censoring::none;
  double known_variance = 0;
  double trials = 1;  // of which `value` succeeded, for a yes/no likelihood
};

struct Normal {
  double mean;
  double variance;
};

// A log density, or its expectation over a normal f, with its derivatives in f's mean and variance.
struct Score {
  double value = 0;
  double by_mean = 0;
  double by_variance = 0;  // of an expectation only
};

// Where derivatives in a likelihood's parameters are summed: the caller's array, with a place for
// each parameter. The default has none, and discards them.
struct GradientSum {
  double* sums = nullptr;
  double weight = 1;

  bool is_wanted() const { return sums != nullptr; }
  void add(const Index parameter, const double derivative) const {
    if (is_wanted()) sums[parameter] += weight * derivative;
  }
  GradientSum times(const double factor) const { return {sums, weight * factor}; }
};

// A likelihood's own values in a model's parameter vector, from which it is constructed.
struct Parameters {
  const Vector& all;
  Index offset;
  double trials = 1;  // of a new measurement

  // Throws past the vector's end.
  double operator[](Index k) const;
};

// A cdf, and how closely a quantile should match its probability, as a normal score.
struct Distribution {
  std::function<double(double)> cdf;
  double tolerance;
};

class Likelihood {
 public:
  virtual ~Likelihood() = default;

  virtual Index n_parameters() const { return 0; }
  virtual bool is_discrete() const { return false; }
  // Whether a continuous Y is never negative, and is exactly 0 with some probability.
  virtual bool has_zeros() const { return false; }
  // Those of a new measurement, which the cdf, quantiles and moments describe. A datum has its own.
  virtual double trials() const { return 1; }
  // Whether the datum is f plus normal noise, with the first parameter as its variance.
  virtual bool is_conjugate(const Datum& /*datum*/) const { return false; }

  // log p(y | f) is the sum of these two; the second part does not depend on f.
  virtual Score score(const Datum& datum, double f, GradientSum by_parameter) const = 0;
  virtual double constant(const Datum& /*datum*/, GradientSum /*by_parameter*/) const { return 0; }
  // P(Y <= y | f), and its inverse.
  virtual double cdf(double y, double f) const = 0;
  virtual double quantile(double probability, double f) const = 0;
  // Where invert() starts, so a quantile that invert() finds must override it.
  virtual double rough_quantile(const double probability, const double f) const {
    return quantile(probability, f);
  }
  // A measurement at f, from R's random numbers. The default inverts the cdf, which can be slow.
  virtual double draw(double f) const;
  // Roughly the mean and variance that y alone would give f. Quadrature puts its nodes there.
  virtual Normal locate(const Datum& datum) const = 0;
  // The same for a new measurement: where cdf(y, f) steps down as f rises, and how gradually.
  Normal step_at(const double y) const { return locate({y, Censoring::none, 0, trials()}); }
  // How far from the real line log p(y | f) stays analytic in f, if that is known. Quadrature takes
  // fewer nodes where f varies by much less.
  virtual double analytic_width() const { return 0; }
  // The mean and variance of Y, for a normal f.
  virtual Normal moments(Normal f) const = 0;
  // A continuous Y on the scale of f, and back. Quantiles are searched on that scale.
  virtual double link(const double y) const { return y; }
  virtual double inverse_link(const double f) const { return f; }

  // The rest are for a normal f too, and use quadrature unless overridden.
  virtual Score expected_score(const Datum& datum, Normal f, GradientSum by_parameter) const;
  virtual double log_predictive(const Datum& datum, Normal f) const;
  virtual double predictive_cdf(double y, Normal f) const;
  virtual double predictive_quantile(double probability, Normal f) const;

  // The quantile of `target`, a distribution that resembles the predictive one at `f`.
  double invert(const Distribution& target, double probability, Normal f) const;
};

struct LikelihoodSpec {
  std::string family;
  Index offset;  // of its values in the model's parameter vector
  double trials = 1;
};

std::unique_ptr<Likelihood> make_likelihood(const LikelihoodSpec& spec, const Vector& parameters);

}  // namespace coregp
