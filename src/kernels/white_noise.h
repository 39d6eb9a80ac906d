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

  // Few pairs are equal, so each column only strikes some off a list of those that may be.
  const Tile& evaluate(Pairs& pairs) override {
    list_candidates(pairs);
    for (Index d = 0; d < n_columns() && !equal_.empty(); ++d) {
      const Tile& difference = pairs.difference(column(d));
      strike_off([&](const Index i) { return difference[i] != 0; });
    }
    value_.resize(pairs.size());
    std::fill_n(value_.data(), value_.size(), 0.0);
    for (const Index i : equal_) value_[i] = variance();
    if (is_noise_ && !equal_.empty()) {
      const Tile& sample = pairs.left(column(n_columns() - 1));
      for (const Index i : equal_) value_[i] *= nugget_share(sample[i]);
    }
    return value_;
  }

 private:
  // From the first column's squares, which other kernels have often asked for already.
  void list_candidates(Pairs& pairs) {
    constexpr Index kGroup = 16;
    equal_.clear();
    const Tile& squares =
        n_columns() > 0 ? pairs.squared_difference(column(0)) : value_.setZero(pairs.size());
    for (Index start = 0; start < squares.size(); start += kGroup) {
      const Index end = std::min(start + kGroup, squares.size());
      if (end - start == kGroup && squares.segment<kGroup>(start).minCoeff() > 0) continue;
      for (Index i = start; i < end; ++i) {
        if (squares[i] == 0) equal_.push_back(i);
      }
    }
  }

  template <typename Differs>
  void strike_off(const Differs& differs) {
    equal_.erase(std::remove_if(equal_.begin(), equal_.end(), differs), equal_.end());
  }

  const bool is_noise_;
  Indices equal_;
};

}  // namespace coregp
