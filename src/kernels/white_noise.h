// k = v where the points are equal, and 0 elsewhere.
#pragma once

#include "kernels/leaf.h"

namespace coregp {

// A point with an infinite coordinate differs even from itself. That is how a prediction of the
// noise-free process leaves a nugget out.
class WhiteNoise final : public Leaf {
 public:
  WhiteNoise(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0) {}

  const Tile& evaluate(Pairs& pairs) override {
    value_.setConstant(pairs.size(), variance());
    for (Index d = 0; d < n_columns(); ++d) {
      value_ = (pairs.difference(column(d)) == 0).select(value_, 0);
    }
    return value_;
  }
};

}  // namespace coregp
