// The joint posterior of many new points, in linear time.
//
// The fit's tree has no knots for the dependence between two new points across a cut, so this grows
// one over the data and the new points together. That gives the correlations. The variances are
// those of the predictions, so that the two agree exactly.
#pragma once

#include "solvers/vecchia/prediction.h"

namespace coregp::vecchia {

class Joint {
 public:
  // `variance` has an entry for each point of `at`.
  Joint(const System& system, const Points& data, const Points& at, Vector variance,
        const Resolution& resolution);

  Matrix covariance();
  // Of other points that lie among those, with the variances that this tree gives them.
  Matrix covariance_of(const Points& others);
  // Errors of prediction, a column for each draw.
  Matrix draw(Index count, const NormalSource& normal);

 private:
  // Turns a standard normal for each point and each knot into a draw. `jitter` is a variance added
  // to each point. Throws NotPositiveDefinite.
  Matrix colour(const Matrix& for_points, const Matrix& for_knots, const Vector& jitter);
  LeafPrediction prediction_in(const Cell& leaf, const Node& node) const;
  // What takes each point from the variance that this tree gives it to the one that it should have.
  Vector scales(const Vector& own_variance, const Indices& points) const;

  const Points& at_;
  const Vector variance_;
  const Points all_;
  const Tree tree_;
  Posterior posterior_;
  Placement placement_;
  Indices first_knot_;  // for each cell, the first of its own knots' normals
};

}  // namespace coregp::vecchia
