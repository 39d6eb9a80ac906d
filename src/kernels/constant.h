// k = v
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Constant final : public Leaf {
 public:
  Constant(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0) {}

  static constexpr Reads kReads = Reads::nothing;
  static MarkovForm markov_form(const KernelSpec& spec) {
    MarkovForm form = MarkovForm::leaf(spec, MarkovKind::constant);
    form.components[0].columns.clear();
    return form;
  }

  const Tile& evaluate(Pairs& pairs) override {
    value_.setConstant(pairs.size(), variance());
    return value_;
  }
};

}  // namespace coregp
