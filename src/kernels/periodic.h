// k = v exp(-2 Σ sin²(π t_d / period) / length_scale_d²)
#pragma once

#include <cmath>

#include "kernels/leaf.h"
#include "linalg/cholesky.h"

namespace coregp {

class Periodic final : public Leaf {
 public:
  Periodic(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::per_column, 1), squared_sines_(n_columns()) {}

  static MarkovForm markov_form(const KernelSpec& spec) {
    const Index index = spec.offset + 1;
    const double typical = spec.held_value(1).value_or(0.7);
    if (typical < kShortest) return MarkovForm::none(spec);
    return MarkovForm::cycle(spec, [index, typical](const Vector* parameters) {
      return spectrum(parameters == nullptr ? typical : (*parameters)[index]);
    });
  }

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
  // A shorter length scale needs more than kMostOvertones.
  static constexpr double kShortest = 0.03;

  // With x = 1 / length_scale² and the phase θ, k / v = e^(x (cos θ - 1)) = s_0 + 2 Σ s_j cos jθ,
  // where s_j = e^-x I_j(x) (Solin and Särkkä 2014). The overtones that are left out sum to less
  // than 1e-12 of all that vary.
  static std::vector<Overtone> spectrum(const double length_scale) {
    // A search steps back from here, as from any other point that has no factorization.
    if (!(length_scale >= kShortest)) throw NotPositiveDefinite();
    const double x = 1 / (length_scale * length_scale);
    const int top = 20 + static_cast<int>(10 / length_scale);
    // I_j / I_(j-1), by the recurrence in its stable direction.
    Vector ratio = Vector::Zero(top + 2);
    for (int j = top; j >= 1; --j) ratio[j] = x / (2 * j + x * ratio[j + 1]);
    Vector weight = Vector::Ones(top + 1);
    for (int j = 1; j <= top; ++j) weight[j] = (j == 1 ? 2 : weight[j - 1]) * ratio[j];
    const double varying = weight.tail(top).sum();
    int last = top;
    for (double rest = weight[last]; rest < 1e-12 * varying;) rest += weight[--last];
    std::vector<Overtone> overtones;
    for (int j = 0; j <= last; ++j) {
      overtones.push_back({j, weight[j] / (1 + varying), -2 * (j + x * (ratio[j + 1] - 1))});
    }
    return overtones;
  }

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
