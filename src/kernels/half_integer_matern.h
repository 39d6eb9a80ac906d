// Matérn kernels of smoothness 1/2, 3/2 and 5/2: v e^-s times 1, 1 + s or 1 + s + s²/3, where
// s = √(2ν) r.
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
    value_.resize(r2_.size());
    by_r2_.resize(r2_.size());
    routines().matern(TwoNu, r2_.size(), variance(), r2_.data(), value_.data(), by_r2_.data());
  }

  void weighted_slope(const Tile& weight, Tile& slope) override {
    assign_product(slope, 1, weight, by_r2_);
  }

  Tile by_r2_;
};

}  // namespace coregp
