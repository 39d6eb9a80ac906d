// Kernels that depend on r² = Σ ((x_d - x'_d) / length_scale_d)² alone.
#pragma once

#include <vector>

#include "kernels/leaf.h"

namespace coregp {

class Radial : public Leaf {
 public:
  Radial(const KernelSpec& spec, const Vector& parameters, const Index n_extra = 0)
      : Leaf(spec, parameters, Scales::per_column, n_extra), squares_(n_columns()) {
    for (Index d = 0; d < n_columns(); ++d) {
      squares_[d].weight = std::min(1 / (length_scale(d) * length_scale(d)), kHuge);
    }
  }

  const Tile& evaluate(Pairs& pairs) final {
    for (Index d = 0; d < n_columns(); ++d) {
      squares_[d].values = pairs.squared_difference(column(d)).data();
    }
    r2_.resize(pairs.size());
    routines().weighted_sum(r2_.size(), {squares_.data(), n_columns()}, kHuge, r2_.data());
    evaluate_profile();
    return value_;
  }

 protected:
  // Sets value_ from r2_.
  virtual void evaluate_profile() = 0;
  // Sets `slope` to weight * dk/dr².
  virtual void weighted_slope(const Tile& weight, Tile& slope) = 0;
  virtual void differentiate_extra(const Tile& /*weight*/, Sink& /*sink*/) {}

  Tile r2_;

 private:
  double decay_rate(const Index d) const final { return 1 / length_scale(d); }

  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) final {
    weighted_slope(weight, slope_);
    for (Index d = 0; d < n_columns(); ++d) {
      const double scale = length_scale(d);
      const double two_precision = 2 / (scale * scale);
      sink.add(length_scale_index(d),
               {-two_precision / scale, slope_, pairs.squared_difference(column(d))});
      if (pairs.is_shifted(column(d))) {
        sink.add_input(column(d), Point::difference,
                       {two_precision, slope_, pairs.difference(column(d))});
      }
    }
    differentiate_extra(weight, sink);
  }

  // Keeps polynomial(r) * exp(-r) from becoming infinity times zero.
  static constexpr double kHuge = 1e200;
  std::vector<Summand> squares_;  // that add up to r²
  Tile slope_;
};

}  // namespace coregp
