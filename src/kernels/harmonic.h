// k = v Σ_j s_j cos(2π j t / period) for j = 1, ..., J, with shares s_j ∝ j^-decay that sum to 1.
#pragma once

#include <cmath>

#include "kernels/leaf.h"

namespace coregp {

// Its parameters are the variance, the decay, J and the period.
class Harmonic final : public Leaf {
 public:
  Harmonic(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, 3),
        decay_index_(spec.offset + 1),
        decay_(parameters[decay_index_]),
        overtones_(spectrum(decay_, parameters[spec.offset + 2])) {
    require_shape(spec, n_columns() == 1);
  }

  static MarkovForm markov_form(const KernelSpec& spec) {
    const Index offset = spec.offset;
    const double count = spec.held_value(2).value_or(6);
    return MarkovForm::cycle(spec, [offset, count](const Vector* parameters) {
      if (parameters == nullptr) return spectrum(1, count);
      return spectrum((*parameters)[offset + 1], (*parameters)[offset + 2]);
    });
  }

  const Tile& evaluate(Pairs& pairs) override {
    cosine_ = (frequency() * pairs.difference(column(0))).cos();
    value_ = series(Tile::Ones(pairs.size()), cosine_, [](const Overtone& o) { return o.share; });
    return value_;
  }

 private:
  static std::vector<Overtone> spectrum(const double decay, const double count) {
    if (!(count <= kMostOvertones)) throw std::invalid_argument("There are too many harmonics.");
    std::vector<Overtone> overtones;
    double total = 0;
    double mean_log = 0;
    for (int j = 1; j <= static_cast<int>(std::ceil(count)); ++j) {
      overtones.push_back({j, std::pow(j, -decay), 0});
      total += overtones.back().share;
      mean_log += overtones.back().share * std::log(j);
    }
    for (Overtone& own : overtones) {
      own.share /= total;
      own.elasticity = decay * (mean_log / total - std::log(own.multiple));
    }
    return overtones;
  }

  // v Σ_j weight(j) w(jθ), for the cosine or the sine w, from w(0) and w(θ).
  template <typename Weight>
  Tile series(Tile previous, Tile current, const Weight& weight) const {
    Tile sum = Tile::Zero(current.size());
    for (const Overtone& own : overtones_) {
      sum += variance() * weight(own) * current;
      previous = 2 * cosine_ * current - previous;
      previous.swap(current);
    }
    return sum;
  }

  void differentiate_shape(Pairs& pairs, const Tile& weight, Sink& sink) override {
    const Tile& lag = pairs.difference(column(0));
    const Tile by_log_decay = series(Tile::Ones(lag.size()), cosine_,
                                     [](const Overtone& o) { return o.share * o.elasticity; });
    sink.add(decay_index_, {1 / decay_, weight, by_log_decay});
    const Tile by_lag =
        series(Tile::Zero(lag.size()), (frequency() * lag).sin(),
               [&](const Overtone& o) { return -frequency() * o.multiple * o.share; });
    sink.add(extra_index(), {-1 / extra(), weight * by_lag, lag});
    if (pairs.is_shifted(column(0))) {
      sink.add_input(column(0), Point::difference, {1, weight, by_lag});
    }
  }

  double frequency() const { return 2 * kPi / extra(); }

  const Index decay_index_;
  const double decay_;
  const std::vector<Overtone> overtones_;
  Tile cosine_;
};

}  // namespace coregp
