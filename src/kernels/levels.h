// k = v C[l, m] between the levels l and m of a factor, with C = A D A'.
//
// A is unit lower triangular and D = diag(1, d_2, ...): each level is a multiple of the first, plus
// multiples of what the next few add, plus a part of its own. After v come the d, and then the
// entries of A's leading `rank` columns. Those of the first are held as departures from 1.
#pragma once

#include "kernels/coregionalization.h"
#include "kernels/leaf.h"

namespace coregp {

class Levels final : public Leaf {
 public:
  static constexpr Reads kReads = Reads::index;

  Levels(const KernelSpec& spec, const Vector& parameters)
      : Leaf(spec, parameters, Scales::none, spec.n_parameters - 1),
        offset_(spec.offset),
        rank_(spec.rank) {
    const Index size = spec.n_parameters + rank_ * (rank_ + 1) / 2;
    require_shape(spec, n_columns() == 1 && rank_ > 0 && size % (rank_ + 1) == 0 &&
                            size / (rank_ + 1) > rank_);
    a_.setIdentity(size / (rank_ + 1), size / (rank_ + 1));
    a_.col(0).setOnes();
    for_each_departure(
        [&](const Index k, const Index l, const Index r) { a_(l, r) += parameters[k]; });
    d_ = parameters.segment(offset_, a_.rows());
    d_[0] = 1;
    c_ = square(Matrix(a_ * d_.cwiseSqrt().asDiagonal()));
  }

  const Tile& evaluate(Pairs& pairs) override {
    const Tile& left = pairs.left(column(0));
    const Tile& right = pairs.right(column(0));
    const Index n = a_.rows();
    entries_.resize(pairs.size());
    for (Index i = 0; i < pairs.size(); ++i) {
      entries_[i] = output_at(left[i], n) + n * output_at(right[i], n);
    }
    look_up(variance() * c_, value_);
    return value_;
  }

 private:
  // There is no distance along a factor; see Metric.
  double decay_rate(Index /*d*/) const override { return -1; }

  void differentiate_shape(Pairs& /*pairs*/, const Tile& weight, Sink& sink) override {
    const Index n = a_.rows();
    const auto add = [&](const Index parameter, const Matrix& change) {
      look_up(change, slope_);
      sink.add(parameter, {variance(), weight, slope_});
    };
    for (Index r = 1; r < n; ++r) add(offset_ + r, square(a_.col(r)));
    for_each_departure([&](const Index k, const Index l, const Index r) {
      Matrix change = Matrix::Zero(n, n);
      change.col(l) = d_[r] * a_.col(r);
      change.row(l) += d_[r] * a_.col(r).transpose();
      add(k, change);
    });
  }

  // Calls visit(parameter, level, column of A).
  template <typename Visit>
  void for_each_departure(const Visit& visit) const {
    for (Index r = 0, k = offset_ + a_.rows(); r < rank_; ++r) {
      for (Index l = r + 1; l < a_.rows(); ++l) visit(k++, l, r);
    }
  }

  void look_up(const Matrix& table, Tile& result) const {
    result.resize(length(entries_));
    for (Index i = 0; i < result.size(); ++i) result[i] = table(entries_[i]);
  }

  const Index offset_;
  const Index rank_;
  Matrix a_;
  Vector d_;
  Matrix c_;
  Indices entries_;  // of C, for each pair
  Tile slope_;
};

}  // namespace coregp
