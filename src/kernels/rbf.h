// k = v exp(-r²/2)
#pragma once

#include "kernels/radial.h"

namespace coregp {

class Rbf final : public Radial {
 public:
  using Radial::Radial;

 private:
  void evaluate_profile() override {
    assign_exp(value_, -0.5, r2_);
    value_ *= variance();
  }
  void weighted_slope(const Tile& weight, Tile& slope) override {
    assign_product(slope, -0.5, weight, value_);
  }
};

}  // namespace coregp
