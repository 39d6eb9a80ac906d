// k = v exp(-2 Σ sin²(π t_d / period) / length_scale_d²)
#pragma once

#include "kernels/leaf.h"

namespace coregp {

class Periodic final : public Leaf {
 public:
  Periodic(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::per_column, 1), squared_sines_(n_columns()) {}

  const Tile& evaluate(Pairs& pairs) override {
    Tile exponent = Tile::Zero(pairs.size());
    for (Index d = 0; d < n_columns(); ++d) {
      squared_sines_[d] = (frequency() * pairs.difference(column(d))).sin().square();
      exponent += squared_sines_[d] * precision(d);
    }
    assign_exp(value_, -2, exponent);
    value_ *= variance();
    return value_;
  }

 private:
  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    const Tile weighted = weight * value_;
    for (Index d = 0; d < n_columns(); ++d) {
      sink.add(length_scale_index(d),
               {4 * precision(d) / length_scale(d), weighted, squared_sines_[d]});
      const Tile& lag = pairs.difference(column(d));
      const Tile wave = weighted * (2 * frequency() * lag).sin();
      const double by_lag = -2 * frequency() * precision(d);
      sink.add(extra_index(), {-by_lag / extra(), wave, lag});
      if (pairs.is_shifted(column(d))) {
        sink.add_input(column(d), Point::difference, {by_lag, wave, Tile::Ones(lag.size())});
      }
    }
  }

  double frequency() const { return kPi / extra(); }
  double precision(const Index d) const { return 1 / (length_scale(d) * length_scale(d)); }

  std::vector<Tile> squared_sines_;
};

}  // namespace coregp
