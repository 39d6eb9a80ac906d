#include "solvers/stations/state.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/leaf.h"
#include "kernels/tiles.h"
#include "linalg/products.h"

namespace coregp::stations {

TimeKernel::TimeKernel(const Separable& part, const Vector& parameters)
    : stationary(Vector::Zero(part.n_slots())),
      observed(part.time.order - 1),
      order_(part.time.order) {
  const MarkovComponent& time = part.time;
  const Index slots = part.n_slots();
  // With u = rate × lag, m is e^-u times 1, 1 + u or 1 + u + u² / 3.
  stationary.head(order_).setOnes();
  if (order_ == 3) stationary[0] = 2.0 / 3;
  for (const Index index : time.variances) stationary *= parameters[index];
  if (time.length_scale >= 0) {
    rate_ = std::sqrt(2 * order_ - 1) / parameters[time.length_scale];
    Matrix decay = -Matrix::Identity(slots, slots);
    for (Index s = 0; s < slots; ++s) {
      if (s % order_ > 0) decay(s, s - 1) = 1;
    }
    slopes.push_back({time.length_scale, -rate_ / parameters[time.length_scale] * decay});
  }
  if (time.period >= 0) {
    frequency_ = 2 * kPi / parameters[time.period];
    Matrix turn = Matrix::Zero(slots, slots);
    turn.diagonal(-order_).setConstant(1);
    turn.diagonal(order_).setConstant(-1);
    slopes.push_back({time.period, -frequency_ / parameters[time.period] * turn});
  }
}

Matrix TimeKernel::transition(const double step) const {
  // Beyond this nothing is left, and products of what there is would be subnormal, which is slow.
  constexpr double kForgotten = 100;
  const double u = std::min(rate_ * step, kForgotten);
  Matrix cascade = Matrix::Zero(order_, order_);
  double entry = std::exp(-u);
  for (Index k = 0; k < order_; ++k) {
    cascade.diagonal(-k).setConstant(entry);
    entry *= u / static_cast<double>(k + 1);
  }
  if (stationary.size() == order_) return cascade;
  const double cosine = std::cos(frequency_ * step);
  const double sine = std::sin(frequency_ * step);
  Matrix result(2 * order_, 2 * order_);
  result << cosine * cascade, -sine * cascade, sine * cascade, cosine * cascade;
  return result;
}

State::State(const Network& network, const Covariance& covariance)
    : prior(Matrix::Zero(network.size(), network.size())),
      instant(network.separation.instant.structure, covariance.parameters) {
  for (Index k = 0, first = 0; k < length(network.series); ++k) {
    const Separable& part = network.separation.parts[k];
    const Series& series = network.series[k];
    const Covariance space(part.space.structure, covariance.parameters);
    blocks.push_back({part, series, TimeKernel(part, covariance.parameters), space,
                      prior_covariance(space, series.points), first});
    const Block& block = blocks.back();
    for (Index slot = 0; slot < block.n_slots(); ++slot, first += block.size()) {
      prior.block(first, block.first_observed(), block.size(), block.size()) =
          block.time.stationary[slot] * block.between;
    }
  }
}

void State::move(const double step, const Direction direction, Matrix& x) const {
  if (step == 0 || x.size() == 0) return;
  for (const Block& block : blocks) {
    if (block.time.slopes.empty()) continue;
    const Matrix a = block.time.transition(step);
    Eigen::Map<Matrix> slots(&x(0, block.first), x.rows() * block.size(), block.n_slots());
    if (block.n_slots() == 1) {
      slots *= a(0, 0);
    } else {
      slots = product(slots, direction == Direction::forward ? transposed(a) : Factor(a));
    }
  }
}

void State::move_square(const double step, const Direction direction, Matrix& x) const {
  move(step, direction, x);
  x.transposeInPlace();
  move(step, direction, x);
}

Matrix State::observe(const Matrix& x, const Epoch& epoch) const {
  Matrix result = Matrix::Zero(x.rows(), epoch.points.size());
  for (Index i = 0; i < result.cols(); ++i) {
    for (const Block& block : blocks) {
      result.col(i) += x.col(block.first_observed() + block.series.of_point[epoch.points.row[i]]);
    }
  }
  return result;
}

void State::add_observed(const Matrix& y, const Epoch& epoch, Matrix& x) const {
  for (Index i = 0; i < y.cols(); ++i) {
    for (const Block& block : blocks) {
      x.col(block.first_observed() + block.series.of_point[epoch.points.row[i]]) += y.col(i);
    }
  }
}

Matrix State::instant_covariance(const Points& left, const Points& right) const {
  Matrix result = Matrix::Zero(left.size(), right.size());
  if (!instant.b.empty()) fill_covariance(instant, left, right, Part::whole, result);
  return result;
}

}  // namespace coregp::stations
