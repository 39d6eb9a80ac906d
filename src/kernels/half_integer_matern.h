// Matérn kernels of smoothness 1/2, 3/2 and 5/2, in terms of s = √(2ν) r.
#pragma once

#include "kernels/radial.h"

namespace coregp {

template <int TwoNu>
class HalfIntegerMatern final : public Radial {
 public:
  using Radial::Radial;

  static MarkovForm markov_form(const KernelSpec& spec) {
    return MarkovForm::matern(spec, (TwoNu + 1) / 2);
  }

 private:
  void evaluate_profile() override {
    assign_sqrt(s_, TwoNu, r2_);
    assign_decay(decay_, 1, s_);
    if constexpr (TwoNu == 1) value_ = variance() * decay_;
    if constexpr (TwoNu == 3) value_ = variance() * (1 + s_) * decay_;
    if constexpr (TwoNu == 5) value_ = variance() * (1 + s_ * (1 + s_ * (1.0 / 3))) * decay_;
  }

  void weighted_slope(const Tile& weight, Tile& slope) override {
    if constexpr (TwoNu == 1) slope = -0.5 * weight * value_ / (s_ + kTiny);
    if constexpr (TwoNu == 3) slope = -1.5 * variance() * weight * decay_;
    if constexpr (TwoNu == 5) slope = -5.0 / 6 * variance() * weight * (1 + s_) * decay_;
  }

  Tile s_;
  Tile decay_;
};

}  // namespace coregp
