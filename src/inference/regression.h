// Gaussian regression with a linear trend: y = X β + f + noise, on any solver.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "solvers/solver.h"

namespace coregp {

constexpr double kLogTwoPi = 1.83787706640934548356;

// Whether β is maximized over (ML) or integrated out (REML).
enum class Method { ml, reml };

struct Moments {
  Vector mean;
  Vector variance;
};

// Predictions of each group of points from the others.
struct LeftOut : Moments {
  // For each group: the log density of its values together, less the sum of each one's alone.
  Vector dependence;
};

class Regression {
 public:
  // `prior_precision` is that of independent zero-mean priors on β; 0 is flat. The design must
  // outlive the regression.
  Regression(std::unique_ptr<Solver> solver, const Design& design, Vector prior_precision,
             Method method);

  // Starts the next system. The caller fills in its noise and its response, and then calls
  // condition(). The arrays are reused: on a long series, fresh ones cost as much as the filter.
  System& next_system(Covariance covariance);
  // Throws NotPositiveDefinite.
  void condition();

  double log_likelihood() const;
  // Here the curvature's `information` is the average information, net of what β absorbs.
  Gradient differentiate(const FreeParameters& free);

  Vector coefficients() const { return -residual_mix_.tail(n_coefficients()); }
  Matrix coefficient_covariance() const;
  // The least pivot of X' S^-1 X, as a share of its diagonal entry.
  double least_trend_pivot() const;

  // These throw NegativeVariance. Of the trend plus f at the data:
  struct Fitted {
    Vector mean;
    Vector variance;        // given β
    Vector trend_variance;  // what the uncertainty of β adds
  };
  Fitted fitted();

  // The same at new points, with the uncertainty of β. `design` has a row per point.
  Moments predict(const Points& at, const Design& design);
  // With `labels`, as Solver::covariance_within().
  Matrix covariance(const Points& at, const Design& design, const Indices& labels = {});
  // (X* - K* S^-1 X) L^-T, whose square is what β adds to the solver's covariance.
  Matrix trend_factor(const Points& at, const Design& design);
  Matrix draw(const Points& at, const Design& design, Index count, const NormalSource& normal);

  // Of the trend plus f at each point, given the points outside its group, with β estimated from
  // those alone. The moments are NaN where the rest cannot determine β. A variance is negative
  // only where the negative noise among the rest leaves them with no distribution.
  LeftOut leave_out(const std::vector<Indices>& groups);

  Solver& solver() { return *solver_; }
  const System& system() const { return *system_; }

 private:
  // The mix for which V mix = [y - X β, X L^-T].
  Matrix whitening_mix() const;
  // Returns α = S^-1 (y - X β). Passes S^-1 X L^-T, whose square is what estimating β takes from
  // S^-1, a few columns at a time.
  Vector solve_residuals(const std::function<void(const Matrix&)>& visit);
  // Of each point's y.
  LeftOut leave_each_out();
  LeftOut leave_groups_out(const std::vector<Indices>& groups);
  Index n_coefficients() const { return prior_precision_.size(); }
  // From the solver's means, K* S^-1 V.
  Matrix trend_factor_of(const Matrix& means, const Design& design) const;
  Vector mean_of(const Matrix& means, const Design& design) const;

  const std::unique_ptr<Solver> solver_;
  const Design& design_;
  const Vector prior_precision_;
  const Method method_;
  std::optional<System> system_;

  double log_determinant_ = 0;
  double quadratic_ = 0;  // (y - X β)' S^-1 (y - X β), plus the prior's term
  Matrix root_;           // L, with L L' = X' S^-1 X + prior precision
  Vector residual_mix_;   // (1, -β)
};

}  // namespace coregp
