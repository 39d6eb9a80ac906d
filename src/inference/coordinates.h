// The coordinates z in which a search steps, and a prior over them.
#pragma once

#include "inference/model.h"
#include "optimizer/objective.h"

namespace coregp {

class Coordinates {
 public:
  virtual ~Coordinates() = default;

  virtual Index size() const = 0;
  // The point, within the bounds, from which to start for these parameter values. A search calls it
  // once for each candidate, so it need not be an exact inverse of values().
  virtual Vector coordinates(const Vector& values) const = 0;
  // `values`, with its free entries set from z.
  virtual Vector values(const Vector& z, Vector values) const = 0;

  virtual double log_prior(const Vector& /*z*/) const { return 0; }
  // Of the model's objective plus the log prior. The model was last evaluated at z.
  virtual Quadratic quadratic(const Vector& z, Model& model) const = 0;
  // As in Objective.
  virtual Vector move(const Quadratic& from, const Vector& step) const {
    return from.z + step.cwiseMax(from.lowest_step).cwiseMin(from.highest_step);
  }
};

}  // namespace coregp
