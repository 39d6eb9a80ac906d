// A solver represents S = K + diag(noise) at the training points. Trends, REML, optimization,
// cross-validation and variational inference are written once, on top of this interface.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/points.h"
#include "linalg/cholesky.h"
#include "solvers/system.h"

namespace coregp {

struct Factorization {
  double log_determinant;  // log |det S|
  Matrix gram;             // V' S^-1 V
};

// The m parameters that are being optimized.
struct FreeParameters {
  Index count = 0;
  Indices position;        // of each parameter among the m, or -1 if it is held
  Indices noise_position;  // n: the same for the parameter that adds to each point's noise
  // Empty, unless the points are means of others. See noise_direction().
  Vector noise_slope;
  Vector noise_shift;

  // Point i's entry of ∂S/∂θ α for its noise parameter, given its entry of α.
  double noise_direction(const Index i, const double alpha) const {
    return noise_slope.size() == 0 ? alpha : noise_slope[i] * alpha + noise_shift[i];
  }

  // The same for other points, each of which stands for one of the n, or is -1 and has no noise.
  FreeParameters at(const Indices& points) const;
};

// With D = [∂S/∂θ_1 α, ..., ∂S/∂θ_m α], half of `information` is the average information. A solver
// that does not declare exact curvature may return any cheap estimate, which then only steers.
struct Curvature {
  Matrix information;  // D' S^-1 D
  Matrix cross;        // D' S^-1 V
};

struct Gradient {
  CovarianceGradient covariance;
  Vector noise;  // n; a solver that needs one variance per output may lump each output's together
  Curvature curvature;
};

// Of f at points with covariance K* to the training points.
struct Marginals {
  Matrix means;     // K* S^-1 V
  Vector variance;  // diag(K** - K* S^-1 K*')
};

// Where each point stands among some disjoint groups.
struct Membership {
  Membership(const std::vector<Indices>& groups, Index n_points);
  std::vector<Matrix> zero_blocks() const;

  Indices group;  // -1 for a point in none
  Indices place;
  Indices sizes;
};

// Fills a matrix with standard normal draws. Call it from the session's own thread.
using NormalSource = std::function<void(MatrixView)>;

// A computed variance is negative by more than rounding error.
struct NegativeVariance : NotPositiveDefinite {};

// For posterior variances at some points: sets those to zero that rounding has made negative, and
// throws NegativeVariance for any other. `noise`, unless empty, went into them as the prior did.
Vector clamp_rounding(Vector variance, const System& system, const Points& at,
                      const Vector& noise = {});

class Solver {
 public:
  explicit Solver(const Points& points) : points_(points) {}
  virtual ~Solver() = default;

  const Points& points() const { return points_; }
  // The solver that does the work, if this one only reduces the data for it, and the noise that
  // it would see.
  virtual Solver& innermost() { return *this; }
  virtual Vector innermost_noise(const Vector& noise) const { return noise; }

  // Throws NotPositiveDefinite. Every other method refers to the last system, which must outlive
  // their use.
  Factorization factorize(const System& system) {
    system_ = &system;
    return decompose();
  }

  // The gradient of -½ log|S| - ½ tr(R' S^-1 R), for R = V mix. If any parameter is free, also the
  // curvature, with α = S^-1 times the first column of R.
  virtual Gradient differentiate(const Matrix& mix, const FreeParameters& free) = 0;

  // S^-1 V mix.
  virtual Matrix solved(const Matrix& mix) = 0;
  virtual Vector inverse_diagonal() = 0;
  // For each group of points, in increasing order, its block of S^-1.
  virtual std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) = 0;

  // Of f at the data themselves, with the means multiplied by `mix`.
  virtual Marginals marginals(const Matrix& mix);
  virtual Marginals predict(const Points& at) = 0;
  // Its means alone.
  virtual Matrix predict_means(const Points& at) { return predict(at).means; }
  // K** - K* S^-1 K*'.
  virtual Matrix covariance(const Points& at) = 0;
  // The same, but only the entries between points with equal labels need be right.
  virtual Matrix covariance_within(const Points& at, const Indices& /*labels*/) {
    return covariance(at);
  }
  // covariance() for many sets of points in turn, which lie among those of `sample`. The result is
  // good until the next system.
  using CovarianceSource = std::function<Matrix(const Points&)>;
  virtual CovarianceSource covariances_among(const Points& /*sample*/) {
    return [this](const Points& at) { return covariance(at); };
  }
  // weights' covariance(at) weights, if that can be had in time linear in the points.
  virtual std::optional<double> sum_variance(const Points& /*at*/, const Vector& /*weights*/) {
    return std::nullopt;
  }
  // Columns with zero mean and that covariance, in time and memory linear in the points.
  virtual Matrix draw(const Points& at, Index count, const NormalSource& normal);

 protected:
  virtual Factorization decompose() = 0;

  // Draws with a given covariance, which may be singular.
  Matrix draw_from(Matrix covariance, const Points& at, Index count,
                   const NormalSource& normal) const;

  const System& system() const { return *system_; }

 private:
  const Points& points_;
  const System* system_ = nullptr;
};

}  // namespace coregp
