// The shared terms at the data, as Z u. The vector u holds their values at a few knots, and Z is
// sparse and does not depend on the parameters.
//
// Along a column, the knots are its distinct values, or the two ends if the term is affine in it.
// Both are exact. Along the one input of a curve they may instead be an even grid, from which the
// curve is interpolated by the cubic through the four nearest.
#pragma once

#include <vector>

#include "solvers/block/split.h"
#include "solvers/solver.h"

namespace coregp::block {

// The distinct values of the site columns, in increasing order, each found when first asked for.
class Levels {
 public:
  explicit Levels(const Points& points) : points_(points), values_(points.sites.cols()) {}
  const std::vector<double>& of(Index column);

 private:
  const Points& points_;
  std::vector<std::vector<double>> values_;
};

// The column along which a part can be interpolated, or -1.
Index curve_column(const SharedTerms& part);

// The size of u and the entries in a row of Z, at most, for a grid with so many intervals.
struct KnotCount {
  double size = 0;
  double width = 0;
};
KnotCount count_knots(const Split& split, const Points& points, Levels& levels, Index intervals);

// More intervals than any column has values, so that nothing is interpolated.
constexpr Index kNoGrid = Index{1} << 30;

class Knots {
 public:
  // `intervals` is for each shared part. The split must outlive this.
  Knots(const Split& split, const Points& points, Levels& levels, const Indices& intervals);

  Index size() const { return first_.back(); }
  Index width() const { return weights_.rows(); }
  // Row i of Z has weight(k, i) in column knot(k, i), for each k below the width.
  Index knot(const Index k, const Index i) const { return knots_(k, i); }
  double weight(const Index k, const Index i) const { return weights_(k, i); }

  // For the given rows of Z, with vectors as rows: total += X Z, and X -= U Z'.
  void scatter(const Indices& rows, const ConstMatrixView& x, MatrixView total) const;
  void subtract(const Indices& rows, const Matrix& u, MatrixView x) const;

  // Of u, and between the shared terms at some points and u.
  Matrix prior(const Covariance& whole) const;
  Matrix covariance_with(const Covariance& whole, const Points& at) const;

  // Adds draws of what u leaves open of the shared terms at some points, given their `loadings` on
  // u as LowRankUpdate makes them.
  void add_remainders(const Covariance& whole, const Points& at, const Matrix& loadings,
                      const NormalSource& normal, Matrix& draws) const;

  // Adds the gradient of ½ Σ (α α' - M) ∘ K, where α is given as rows.
  void add_gradient(const Covariance& whole, const Matrix& alpha, const Matrix& m,
                    CovarianceGradient& total) const;
  // The rows (∂K/∂θ α)', one for each free parameter.
  Matrix directions(const Covariance& whole, const FreeParameters& free, const Vector& alpha) const;

 private:
  const std::vector<SharedTerms>& parts_;
  std::vector<Points> points_;  // of each part
  Indices first_{0};            // where each part starts in u, and then u's size
  Eigen::MatrixXi knots_;
  Matrix weights_;
};

}  // namespace coregp::block
