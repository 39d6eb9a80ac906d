// k = v
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Constant final : public Leaf {
 public:
  Constant(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0) {}

  const Tile& evaluate(Pairs& pairs) override {
    value_.setConstant(pairs.size(), variance());
    return value_;
  }
};

}  // namespace coregp
