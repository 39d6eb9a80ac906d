#include "solvers/stations/state.h"

#include "kernels/tiles.h"
#include "linalg/products.h"

namespace coregp::stations {

State::State(const Network& network, const Covariance& covariance)
    : instant(network.separation.instant.structure, covariance.parameters) {
  Index d = 0;
  for (Index k = 0; k < length(network.series); ++k) {
    const Separable& part = network.separation.parts[k];
    const Series& series = network.series[k];
    const Covariance space(part.space.structure, covariance.parameters);
    blocks.push_back({part, series, TimeKernel(part.time, covariance.parameters), space,
                      prior_covariance(space, series.points), d});
    d += blocks.back().n_slots() * blocks.back().size();
  }
  prior.setZero(d, d);
  for (const Block& block : blocks) {
    for (Index slot = 0; slot < block.n_slots(); ++slot) {
      prior.block(block.first_of(slot), block.first_observed(), block.size(), block.size()) =
          block.time.stationary[slot] * block.between;
    }
  }
}

void State::move(const double step, const Direction direction, Matrix& x) const {
  if (step == 0 || x.size() == 0) return;
  for (const Block& block : blocks) {
    if (block.time.is_constant()) continue;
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
