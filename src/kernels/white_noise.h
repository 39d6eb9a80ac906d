// k = v where the points are equal, and 0 elsewhere.
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class WhiteNoise final : public Leaf {
 public:
  WhiteNoise(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0), is_noise_(spec.is_noise) {}

  static constexpr Reads kReads = Reads::equality;
  static MarkovForm markov_form(const KernelSpec& spec) {
    return MarkovForm::leaf(spec, MarkovKind::white);
  }

  const Tile& evaluate(Pairs& pairs) override {
    value_.setConstant(pairs.size(), variance());
    for (Index d = 0; d < n_columns(); ++d) {
      value_ = (pairs.difference(column(d)) == 0).select(value_, 0);
    }
    if (is_noise_) value_ = (pairs.left(column(n_columns() - 1)) == kNoSample).select(0, value_);
    return value_;
  }

 private:
  const bool is_noise_;
};

}  // namespace coregp
