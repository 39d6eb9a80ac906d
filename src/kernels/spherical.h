// k = v (1 - 3r/2 + r³/2) = v (1 - r)² (1 + r/2) for r < 1, and 0 beyond.
#pragma once

#include "kernels/radial.h"

namespace coregp {

class Spherical final : public Radial {
 public:
  using Radial::Radial;

 private:
  void evaluate_profile() override {
    r2_ = r2_.min(1);
    assign_sqrt(r_, 1, r2_);
    value_ = variance() * (1 - r_).square() * (1 + 0.5 * r_);
  }
  void weighted_slope(const Tile& weight, Tile& slope) override {
    slope = -0.75 * variance() * weight * (1 - r2_) / (r_ + kTinyDistance);
  }

  Tile r_;
};

}  // namespace coregp
