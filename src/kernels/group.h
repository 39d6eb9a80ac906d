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
      value_ *= is_nonzero(code) * (1 - is_nonzero(code - pairs.right(column(d))));
    }
    return value_;
  }

 private:
  // As 1 or 0. Eigen vectorizes this, and not a comparison.
  template <typename Codes>
  static Tile is_nonzero(const Codes& codes) {
    return (1e100 * codes.abs()).min(1);
  }
};

}  // namespace coregp
