// The coordinates of a Bayesian fit, in which the posterior is close to normal.
//
// W and kappa are not such coordinates: B stays the same when W is rotated, or traded for kappa. So
// W is triangular here. Each column has a pivot, the output that leads it, whose entry is positive
// and on the log scale. The other entries are multiples of the pivot's: the coefficients of a
// regression on that output. R/posterior-form.R chooses the pivots.
#pragma once

#include <vector>

#include "inference/coordinates.h"
#include "posterior/prior.h"

namespace coregp {

// How a value follows from its coordinate u.
enum class Link {
  positive,  // lower + unit exp(u)
  variance,  // lower + unit exp(2u)
  real,      // unit u, times the value of its pivot if it has one
  pivot      // unit exp(u)
};

struct LinkedParameter {
  Index index;  // in the model's parameter vector
  Link link;
  double unit;
  double lower;
  double upper;
  Index pivot;  // a coordinate, or -1
};

// z holds a coordinate for each free parameter, and then the effects that the prior lets them
// share.
class PriorCoordinates final : public Coordinates {
 public:
  // `output_scales` holds each output's typical sd, which keeps the steps free of their units.
  PriorCoordinates(std::vector<LinkedParameter> free, Prior prior, Vector output_scales);

  Index size() const override { return prior_.size(); }
  Vector coordinates(const Vector& values) const override;
  Vector values(const Vector& z, Vector values) const override;
  double log_prior(const Vector& z) const override { return prior_.log_density(z); }
  Quadratic quadratic(const Vector& z, Model& model) const override;

  // Of the log posterior. The model was last evaluated at z.
  Vector gradient(const Vector& z, Model& model) const;
  bool is_within_bounds(const Vector& z) const;
  Vector within_bounds(const Vector& z) const { return z.cwiseMax(lowest_).cwiseMin(highest_); }

 private:
  Index n_free() const { return length(free_); }
  double value_at(const Vector& z, Index k) const;
  // J' X, where J holds the derivatives of the free values (rows) in their coordinates (columns).
  Matrix pulled_back(const Vector& z, const Matrix& x) const;
  void add_loading_curvature(const Structure& structure, Derivatives& derivatives) const;

  const std::vector<LinkedParameter> free_;
  const Prior prior_;
  const Vector output_scales_;
  Indices indices_;
  Vector lowest_, highest_;  // z at the bounds
};

}  // namespace coregp
