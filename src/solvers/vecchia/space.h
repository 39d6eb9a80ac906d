// Where points lie, and how far apart, for the purpose of cutting them into cells.
#pragma once

#include "kernels/metric.h"
#include "kernels/points.h"

namespace coregp::vecchia {

class Space {
 public:
  Space(const Covariance& covariance, const Points& points);

  // The input columns that tell sites apart.
  const Indices& columns() const { return structure_.site_columns; }
  // One over the distance along a column at which the latent function has changed by some fixed
  // amount. It is 0 for a column that changes it only by jumps, such as a group's.
  double rate(const Index column) const { return rates_[column]; }
  // The column of groups that are too many to cut across, or -1.
  Index group_column() const { return group_column_; }

  // A point's input, less its output's delay.
  double position(const Points& points, const Index i, const Index column) const {
    return points.sites(points.site[i], column) - delay(points.output[i], column);
  }
  // The least and greatest position of the points along each column.
  const Vector& low() const { return low_; }
  const Vector& high() const { return high_; }

  // The points of these outputs at these positions, a row for each. They are of the signal alone.
  Points points_at(Matrix positions, const Indices& outputs) const;

 private:
  double delay(const Index output, const Index column) const {
    return column == metric_.delayed_column && output < metric_.delays.size()
               ? metric_.delays[output]
               : 0;
  }

  const Structure& structure_;
  const Metric metric_;
  Vector low_;
  Vector high_;
  Vector rates_;
  Index group_column_ = -1;
};

}  // namespace coregp::vecchia
