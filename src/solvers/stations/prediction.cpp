#include "solvers/stations/prediction.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"

namespace coregp::stations {
namespace {

// New points of one time, given all the data. Each matrix has a row for each.
struct Conditioned {
  Matrix readout;      // H*: the combinations of the state
  Matrix prior_cross;  // the covariance with the state
  Matrix cross;        // the same given the data up to this time
  Matrix innovations;  // minus the covariance with this time's data, given the earlier ones
  Matrix means;
  // The data explain the sum of left[k] right[k]' of the points' covariance. The last left is
  // `cross` times N.
  std::vector<Matrix> left, right;
};

// Walks back through the times of the data and of some new points, as far as the earliest of those.
class Walk {
 public:
  Walk(const Filter& filter, const Points& at)
      : filter_(filter),
        state_(filter.state),
        adjoint_(filter, filter.factorization.gram.rows()),
        arrivals_(epochs_of(at, filter.network.separation.time_column)),
        t_(filter.n_epochs() - 1),
        time_(filter.network.epochs.back().time) {
    for (const Block& block : state_.blocks) roots_.push_back(root_of(block.between));
  }

  // Goes to just after the data of the next time. Returns false once all new points are behind.
  bool advance() {
    if (arriving() != nullptr) arrivals_.pop_back();
    if (arrivals_.empty()) return false;
    if (has_data()) {
      adjoint_.absorb(t_, filter_.updates[t_].innovations);
      --t_;
    }
    const double next = std::max(arrivals_.back().time, t_ < 0 ? -HUGE_VAL : epoch_time(t_));
    step_ = has_started_ ? time_ - next : 0;
    time_ = next;
    has_started_ = true;
    adjoint_.move_back(step_);
    return true;
  }

  double step() const { return step_; }
  bool has_data() const { return has_started_ && t_ >= 0 && epoch_time(t_) == time_; }
  Index epoch() const { return t_; }
  // The new points of this time, or null.
  const Points* arriving() const {
    return has_started_ && arrivals_.back().time == time_ ? &arrivals_.back().points : nullptr;
  }

  // For some of those.
  Conditioned condition(const Points& at) const {
    Conditioned own;
    relate_to_state(at, own);
    const auto [explained, means] = forecast();
    own.means = product(own.readout, transposed(means));
    own.left = {product(own.readout, explained)};
    own.right = {own.readout};
    own.cross = own.prior_cross - own.left[0];
    if (has_data()) {
      const Epoch& epoch = filter_.network.epochs[t_];
      const Update& update = filter_.updates[t_];
      const Matrix with_data =
          state_.observe(own.cross, epoch) + state_.instant_covariance(at, epoch.points);
      own.left.push_back(update.solve(with_data));
      own.right.push_back(with_data);
      own.innovations = -with_data;
      add_product(1, own.left.back(), transposed(update.innovations), own.means);
      add_product(-1, with_data, transposed(update.gain), own.cross);
    }
    add_product(1, own.cross, transposed(adjoint_.means), own.means);
    own.left.push_back(product(own.cross, adjoint_.square));
    own.right.push_back(own.cross);
    return own;
  }

 private:
  double epoch_time(const Index t) const { return filter_.network.epochs[t].time; }

  // The series may be dependent, or lack the term altogether. A ridge of the size of the rounding
  // errors then picks one of the combinations that serve equally well.
  static Matrix root_of(Matrix between) {
    const double ridge = 8 * std::numeric_limits<double>::epsilon() *
                         static_cast<double>(std::max<Index>(between.rows(), 64));
    for (Index j = 0; j < between.rows(); ++j) {
      between(j, j) = between(j, j) > 0 ? (1 + ridge) * between(j, j) : 1;
    }
    cholesky(between);
    return between;
  }

  void relate_to_state(const Points& at, Conditioned& own) const {
    own.readout.setZero(at.size(), state_.size());
    own.prior_cross.resize(at.size(), state_.size());
    for (Index k = 0; k < length(roots_); ++k) {
      const Block& block = state_.blocks[k];
      MatrixView weights = own.readout.middleCols(block.first_observed(), block.size());
      fill_covariance(block.space, at, block.series.points, Part::whole, weights);
      for (Index slot = 0; slot < block.n_slots(); ++slot) {
        own.prior_cross.middleCols(block.first_of(slot), block.size()) =
            block.time.stationary[slot] * weights;
      }
      solve_right(transposed(roots_[k]), weights);
      solve_right(roots_[k], weights);
    }
  }

  // U and the means at this time, from the earlier data alone.
  std::pair<Matrix, Matrix> forecast() const {
    const Index before = has_data() ? t_ - 1 : t_;
    if (before < 0) {
      return {Matrix::Zero(state_.size(), state_.size()),
              Matrix::Zero(adjoint_.means.rows(), state_.size())};
    }
    std::pair result{filter_.updates[before].explained, filter_.updates[before].means};
    state_.move_square(time_ - epoch_time(before), Direction::forward, result.first);
    state_.move(time_ - epoch_time(before), Direction::forward, result.second);
    return result;
  }

  const Filter& filter_;
  const State& state_;
  Adjoint adjoint_;
  std::vector<Epoch> arrivals_;
  std::vector<Matrix> roots_;  // of each block's `between`
  Index t_;                    // the last epoch that the adjoint has not absorbed
  double time_;
  double step_ = 0;
  bool has_started_ = false;
};

}  // namespace

Marginals predict(const Filter& filter, const Covariance& covariance, const Points& at) {
  constexpr Index kRows = 512;  // at a time
  Marginals result{Matrix(at.size(), filter.factorization.gram.rows()),
                   prior_variance(covariance, at)};
  for (Walk walk(filter, at); walk.advance();) {
    const Points* arriving = walk.arriving();
    for (Index start = 0; arriving != nullptr && start < arriving->size(); start += kRows) {
      const Conditioned own =
          walk.condition(arriving->range(start, std::min(kRows, arriving->size() - start)));
      Vector explained = Vector::Zero(own.means.rows());
      for (Index k = 0; k < length(own.left); ++k) {
        explained += own.left[k].cwiseProduct(own.right[k]).rowwise().sum();
      }
      for (Index i = 0; i < explained.size(); ++i) {
        result.means.row(arriving->row[start + i]) = own.means.row(i);
        result.variance[arriving->row[start + i]] -= explained[i];
      }
    }
  }
  return result;
}

// Each later point has a row of `carried`, which the smoother takes back as it does r, and one of
// `plain`, which ignores the data. Their products with an earlier point's `cross` and `prior_cross`
// are the two points' covariances through the state, with and without the data.
Matrix posterior_covariance(const Filter& filter, const Covariance& covariance, const Points& at) {
  Matrix result = prior_covariance(covariance, at);
  Matrix carried(0, filter.state.size());
  Matrix plain = carried;
  Indices later;
  for (Walk walk(filter, at); walk.advance();) {
    filter.state.move(walk.step(), Direction::back, carried);
    filter.state.move(walk.step(), Direction::back, plain);
    const Points* arriving = walk.arriving();
    const Conditioned own = arriving != nullptr ? walk.condition(*arriving) : Conditioned();
    Matrix with_later;
    if (arriving != nullptr) {
      with_later = product(carried, transposed(own.cross));
      add_product(-1, plain, transposed(own.prior_cross), with_later);
    }
    if (walk.has_data()) filter.step_back(walk.epoch(), Matrix(), carried);
    if (arriving == nullptr) continue;

    const Indices& rows = arriving->row;
    Matrix explained = Matrix::Zero(length(rows), length(rows));
    for (Index k = 0; k < length(own.left); ++k) {
      add_product(1, own.left[k], transposed(own.right[k]), explained);
    }
    mirror_lower(explained);
    for (Index j = 0; j < length(rows); ++j) {
      for (Index i = 0; i < length(rows); ++i) result(rows[i], rows[j]) -= explained(i, j);
      for (Index i = 0; i < length(later); ++i) {
        result(rows[j], later[i]) = result(later[i], rows[j]) += with_later(i, j);
      }
    }
    Matrix fresh = -own.left.back();
    if (walk.has_data()) filter.step_back(walk.epoch(), own.innovations, fresh);
    append_rows(fresh + own.readout, carried);
    append_rows(own.readout, plain);
    later.insert(later.end(), rows.begin(), rows.end());
  }
  return result;
}

}  // namespace coregp::stations
