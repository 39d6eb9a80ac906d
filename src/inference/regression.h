// Gaussian regression with a linear trend: y = X β + f + noise, on any solver.
#pragma once

#include <memory>
#include <optional>

#include "solvers/solver.h"

namespace coregp {

constexpr double kLogTwoPi = 1.83787706640934548356;

// The trend's design. Each output has coefficients of its own, so a row holds only its output's.
struct Design {
  Matrix values;  // n x (the most coefficients of any output)
  Indices first;  // P + 1: output p owns the coefficients from first[p] up to first[p + 1]

  Index n_coefficients() const { return first.back(); }
  // X, for points whose `row` refers to `values`.
  Matrix expanded(const Points& points) const;
};

// Whether β is maximized over (ML) or integrated out (REML).
enum class Method { ml, reml };

struct Moments {
  Vector mean;
  Vector variance;
};

class Regression {
 public:
  // `prior_precision` is that of independent zero-mean priors on β; 0 is flat.
  Regression(std::unique_ptr<Solver> solver, const Matrix& design, Vector prior_precision,
             Method method);

  // Starts the next system. The caller fills in its noise and its first column, and then calls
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

  // Of the trend plus f at the data.
  struct Fitted {
    Vector mean;
    Vector variance;        // given β
    Vector trend_variance;  // what the uncertainty of β adds
  };
  Fitted fitted();

  // Of the trend plus f, with the uncertainty of β. `design` has a row per point.
  Moments predict(const Points& at, const Matrix& design);
  Matrix covariance(const Points& at, const Matrix& design);
  Matrix draw(const Points& at, const Matrix& design, Index count, const NormalSource& normal);

  // Of each point's y given the points outside its group, with β estimated from those alone. The
  // moments are NaN where the rest cannot determine β.
  Moments leave_out(const std::vector<Indices>& groups);

  Solver& solver() { return *solver_; }
  const System& system() const { return *system_; }

 private:
  struct Residuals {
    Vector alpha;     // S^-1 (y - X β)
    Matrix absorbed;  // S^-1 X L^-T, whose square is what estimating β takes from S^-1
  };
  Residuals residuals();
  Index n_coefficients() const { return prior_precision_.size(); }
  // (X* - K* S^-1 X) L^-T, whose square is what β adds to the covariance.
  Matrix trend_factor(const Marginals& marginals, const Matrix& design) const;
  Vector mean_of(const Marginals& marginals, const Matrix& design) const;

  const std::unique_ptr<Solver> solver_;
  const Vector prior_precision_;
  const Method method_;
  Matrix columns_;  // [y, X], until the first system takes it over
  std::optional<System> system_;

  double log_determinant_ = 0;
  double quadratic_ = 0;  // (y - X β)' S^-1 (y - X β), plus the prior's term
  Matrix root_;           // L, with L L' = X' S^-1 X + prior precision
  Vector residual_mix_;   // (1, -β)
};

}  // namespace coregp
