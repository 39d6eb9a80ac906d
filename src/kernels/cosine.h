// k = v cos(2π t / period)
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Cosine final : public Leaf {
 public:
  Cosine(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 1) {
    require_shape(spec, n_columns() == 1);
  }

  static MarkovForm markov_form(const KernelSpec& spec) {
    MarkovForm form = MarkovForm::leaf(spec, MarkovKind::constant);
    form.components[0].period = spec.offset + 1;
    return form;
  }

  const Tile& evaluate(Pairs& pairs) override {
    value_ = variance() * (frequency() * pairs.difference(column(0))).cos();
    return value_;
  }

 private:
  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    const Tile& lag = pairs.difference(column(0));
    const Tile by_lag = -variance() * frequency() * (frequency() * lag).sin();
    sink.add(extra_index(), {-1 / extra(), weight * by_lag, lag});
    if (pairs.is_shifted(column(0))) {
      sink.add_input(column(0), Point::difference, {1, weight, by_lag});
    }
  }

  double frequency() const { return 2 * kPi / extra(); }
};

}  // namespace coregp
