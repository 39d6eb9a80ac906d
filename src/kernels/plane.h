// k = v Σ (x_d - centre_d) (x'_d - centre_d) / extent_d²: a linear kernel that does not depend on
// the inputs' origins or units. The centres and then the extents follow v, and never change.
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Plane final : public Leaf {
 public:
  Plane(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 2 * length(spec.columns)),
        centre_(parameters.segment(spec.offset + 1, n_columns())),
        weight_(variance() /
                parameters.segment(spec.offset + 1 + n_columns(), n_columns()).array().square()) {}

  const Tile& evaluate(Pairs& pairs) override {
    value_.setZero(pairs.size());
    for (Index d = 0; d < n_columns(); ++d) {
      value_ +=
          weight_[d] * (pairs.left(column(d)) - centre_[d]) * (pairs.right(column(d)) - centre_[d]);
    }
    return value_;
  }

 private:
  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    for (Index d = 0; d < n_columns(); ++d) {
      if (!pairs.is_shifted(column(d))) continue;
      const Tile left = pairs.left(column(d)) - centre_[d];
      const Tile right = pairs.right(column(d)) - centre_[d];
      sink.add_input(column(d), Point::left, {weight_[d], weight, right});
      sink.add_input(column(d), Point::right, {weight_[d], weight, left});
    }
  }

  const Vector centre_;
  const Vector weight_;
};

}  // namespace coregp
