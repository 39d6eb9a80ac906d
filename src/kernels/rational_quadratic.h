// k = v (1 + u)^-α, with u = r² / (2α).
#pragma once

#include "kernels/radial.h"

namespace coregp {

class RationalQuadratic final : public Radial {
 public:
  RationalQuadratic(const KernelSpec& spec, const Vector& parameters)
      : Radial(spec, parameters, 1) {}

 private:
  void evaluate_profile() override {
    u_ = r2_ * (0.5 / extra());
    log_base_ = u_.log1p();
    assign_exp(value_, -extra(), log_base_);
    value_ *= variance();
  }
  void weighted_slope(const Tile& weight, Tile& slope) override {
    slope = -0.5 * weight * value_ / (1 + u_);
  }
  void differentiate_extra(const Tile& weight, Sink& sink) override {
    const Tile by_alpha = value_ * (u_ / (1 + u_) - log_base_);
    sink.add(extra_index(), {1, weight, by_alpha});
  }

  Tile u_;
  Tile log_base_;
};

}  // namespace coregp
