// k = v a(x) a(x'), with a(x) = lead + Σ tilt_d x_d: one random effect, and the share of some later
// slopes that goes with it. Sums of these give the effects any covariance, in Cholesky form.
#pragma once

#include "kernels/leaf.h"

namespace coregp {

// The lead is 1 if every column has a tilt, and otherwise the first column.
class Effect final : public Leaf {
 public:
  Effect(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, spec.n_parameters - 1),
        first_tilt_(spec.offset + 1),
        tilts_(parameters.segment(first_tilt_, spec.n_parameters - 1)),
        n_leads_(n_columns() - tilts_.size()) {
    require_shape(spec, n_leads_ == 0 || n_leads_ == 1);
  }

  const Tile& evaluate(Pairs& pairs) override {
    if (n_leads_ == 0) {
      left_ = right_.setOnes(pairs.size());
    } else {
      left_ = pairs.left(column(0));
      right_ = pairs.right(column(0));
    }
    for (Index d = 0; d < tilts_.size(); ++d) {
      left_ += tilts_[d] * pairs.left(column(n_leads_ + d));
      right_ += tilts_[d] * pairs.right(column(n_leads_ + d));
    }
    assign_product(value_, variance(), left_, right_);
    return value_;
  }

 private:
  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    for (Index d = 0; d < tilts_.size(); ++d) {
      const Index own = column(n_leads_ + d);
      const Tile slope = pairs.left(own) * right_ + left_ * pairs.right(own);
      sink.add(first_tilt_ + d, {variance(), weight, slope});
    }
    for (Index d = 0; d < n_columns(); ++d) {
      if (!pairs.is_shifted(column(d))) continue;
      const double rate = variance() * (d < n_leads_ ? 1 : tilts_[d - n_leads_]);
      sink.add_input(column(d), Point::left, {rate, weight, right_});
      sink.add_input(column(d), Point::right, {rate, weight, left_});
    }
  }

  const Index first_tilt_;
  const Vector tilts_;
  const Index n_leads_;
  Tile left_, right_;  // a(x) and a(x')
};

}  // namespace coregp
