// A solver represents S = K + diag(noise) at the training points. Trends, REML, optimization,
// cross-validation and variational inference are written once, on top of this interface.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/points.h"

namespace coregp {

// What a solver is conditioned on. Rows follow the order of its points.
struct System {
  Covariance covariance;
  Vector noise;    // n; negative only for variational sites
  Matrix columns;  // V, n x c: the response, then the trend's design
};

struct Factorization {
  double log_determinant;  // log |det S|
  Matrix gram;             // V' S^-1 V
};

// The m parameters that are being optimized.
struct FreeParameters {
  Index count = 0;
  Indices position;        // of each parameter among the m, or -1 if it is held
  Indices noise_position;  // n: the same for the parameter that adds to each point's noise

  // The same for other points, each of which stands for one of the n, or is -1 and has no noise.
  FreeParameters at(const Indices& points) const;
};

// With D = [∂S/∂θ_1 α, ..., ∂S/∂θ_m α], half of `information` is the average information. It only
// steers the optimizer, so a solver may return any cheap estimate.
struct Curvature {
  Matrix information;  // D' S^-1 D
  Matrix cross;        // D' S^-1 V
};

struct Gradient {
  CovarianceGradient covariance;
  Vector noise;  // n; a solver that needs one variance per output may lump each output's together
  Curvature curvature;
};

// At new points with covariance K* to the training points.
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

// What an approximate solver may leave out while a search is under way.
enum class Effort {
  full,
  // It finds the gradient in the same pass as the value, for the `mix` that it was given last, and
  // uses that if the new one is close. It becomes exact as the search settles.
  steering,
  // It also sums over only a weighted sample of the data.
  sampling
};

class Solver {
 public:
  explicit Solver(const Points& points) : points_(points) {}
  virtual ~Solver() = default;

  // Throws NotPositiveDefinite. Every other method refers to the last system, which must outlive
  // their use.
  Factorization factorize(const System& system) {
    system_ = &system;
    return decompose();
  }

  // An approximate solver chooses its approximation here, and keeps it for later systems.
  virtual void adapt(const Covariance& /*covariance*/, Index /*neighbours*/) {}
  // How far the log ratios of the length scales have moved since then.
  virtual double drift(const Covariance& /*covariance*/) const { return 0; }
  virtual void set_effort(Effort /*effort*/) {}

  // The gradient of -½ log|S| - ½ tr(R' S^-1 R), for R = V mix. If any parameter is free, also the
  // curvature, with α = S^-1 times the first column of R.
  virtual Gradient differentiate(const Matrix& mix, const FreeParameters& free) = 0;

  // S^-1 V.
  virtual Matrix solved() = 0;
  virtual Vector inverse_diagonal() = 0;
  // For each group of points, in increasing order, its block of S^-1.
  virtual std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) = 0;

  virtual Marginals predict(const Points& at) = 0;
  // K** - K* S^-1 K*'.
  virtual Matrix covariance(const Points& at) = 0;
  // Columns with zero mean and that covariance.
  virtual Matrix draw(const Points& at, Index count, const NormalSource& normal);

 protected:
  virtual Factorization decompose() = 0;

  // colour(jitter, Z) multiplies Z by a root of the covariance plus diag(jitter), or throws
  // NotPositiveDefinite.
  using Colouring = std::function<Matrix(const Vector&, const Matrix&)>;
  Matrix draw_with_jitter(const Points& at, Index count, const NormalSource& normal,
                          const Colouring& colour) const;

  const Points& points() const { return points_; }
  const System& system() const { return *system_; }

 private:
  const Points& points_;
  const System* system_ = nullptr;
};

// What the choice of a solver depends on.
struct Workload {
  const Structure& structure;
  const Points& points;
  Index n_columns;  // of V
  Index n_parameters;
  bool has_known_variance;
  bool has_sites;
  Index neighbours;
};

// One evaluation with its gradient and curvature, by a rough count of the work.
struct Cost {
  std::string obstacle;  // why the solver does not apply; empty if it does
  double flops = 0;      // or whatever else takes as long as that many flops of a matrix product
  double bytes = 0;
};

}  // namespace coregp
