// k = v x·x'
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Linear final : public Leaf {
 public:
  Linear(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 0) {}

  static MarkovForm markov_form(const KernelSpec& spec) {
    return MarkovForm::leaf(spec, MarkovKind::linear);
  }

  const Tile& evaluate(Pairs& pairs) override {
    value_.setZero(pairs.size());
    for (Index d = 0; d < n_columns(); ++d) {
      value_ += variance() * pairs.left(column(d)) * pairs.right(column(d));
    }
    return value_;
  }

 private:
  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    for (Index d = 0; d < n_columns(); ++d) {
      if (!pairs.is_shifted(column(d))) continue;
      sink.add_input(column(d), Point::left, {variance(), weight, pairs.right(column(d))});
      sink.add_input(column(d), Point::right, {variance(), weight, pairs.left(column(d))});
    }
  }
};

}  // namespace coregp
