// k = v where two points are in the same group, and 0 elsewhere.
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Group final : public Leaf {
 public:
  Group(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0) {}

  static constexpr Reads kReads = Reads::equality;

  // Each column holds a factor's codes. A point with the code 0 stands for the population, and is
  // in no group, not even with itself.
  const Tile& evaluate(Pairs& pairs) override {
    value_.setConstant(pairs.size(), variance());
    for (Index d = 0; d < n_columns(); ++d) {
      const Tile& code = pairs.left(column(d));
      value_ *= (code == pairs.right(column(d))).cast<double>() * (code != 0).cast<double>();
    }
    return value_;
  }
};

}  // namespace coregp
