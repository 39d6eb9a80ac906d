#include "solvers/stations/filter.h"

#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"
#include "linalg/spectrum.h"

namespace coregp::stations {
namespace {

// These two set an update's whitener and signs, and return log |det D|. D is the difference of
// numbers as large as `sizes`.
double factor_definite(Matrix d, const Vector& sizes, Update& update) {
  const double log_determinant = cholesky(d);
  if (!(d.diagonal().array().square() > kSmallestPivot * sizes.array()).all()) {
    throw NotPositiveDefinite();
  }
  invert_triangle(d);
  update.whitener = d.transpose().triangularView<Eigen::Upper>();
  update.signs.setOnes(d.rows());
  return log_determinant;
}

double factor_indefinite(const Matrix& d, const Vector& sizes, Update& update) {
  const Vector scales = sizes.cwiseSqrt().cwiseInverse();
  Matrix scaled = scales.asDiagonal() * d * scales.asDiagonal();
  if (!scaled.allFinite()) throw NotPositiveDefinite();
  const Spectrum spectrum(std::move(scaled));
  const Vector magnitudes = spectrum.values.cwiseAbs();
  if (!(magnitudes.minCoeff() > kSmallestPivot)) throw NotPositiveDefinite();
  update.whitener =
      scales.asDiagonal() * spectrum.vectors * magnitudes.cwiseSqrt().cwiseInverse().asDiagonal();
  update.signs = spectrum.values.cwiseQuotient(magnitudes);
  return magnitudes.array().log().sum() + sizes.array().log().sum();
}

}  // namespace

Matrix Update::solve(const Matrix& x) const {
  const Matrix signed_whitened = product(x, whitener) * signs.asDiagonal();
  return product(signed_whitened, transposed(whitener));
}

Filter::Filter(const Network& network, const System& system)
    : network(network),
      state(network, system.covariance),
      updates(network.epochs.size()),
      factorization{0, Matrix::Zero(system.n_columns(), system.n_columns())} {
  const Index n_negative = (system.noise.array() < 0).count();
  const auto factor = [&](Matrix d, const Vector& sizes, Update& update) {
    return n_negative == 0 ? factor_definite(std::move(d), sizes, update)
                           : factor_indefinite(d, sizes, update);
  };
  const Matrix variances = state.prior.diagonal().transpose();
  Matrix explained = Matrix::Zero(state.size(), state.size());
  Matrix means = Matrix::Zero(system.n_columns(), state.size());
  Index negative_pivots = 0;
  for (Index t = 0; t < n_epochs(); ++t) {
    check_interrupt();
    const Epoch& epoch = network.epochs[t];
    Update& update = updates[t];
    state.move_square(step_to(t), Direction::forward, explained);
    const Matrix cross = state.observe(state.prior, epoch) - state.observe(explained, epoch);
    const Vector noise = take_rows(system.noise, epoch.points.row);
    Matrix d = state.instant_covariance(epoch.points, epoch.points);
    const Vector sizes =
        d.diagonal() + noise.cwiseAbs() + state.observe(variances, epoch).transpose();
    d += state.observe(cross.transpose(), epoch);
    d.diagonal() += noise;
    factorization.log_determinant += factor(std::move(d), sizes, update);
    negative_pivots += (update.signs.array() < 0).count();

    const Matrix whitened = product(cross, update.whitener);
    const Matrix signed_whitened = whitened * update.signs.asDiagonal();
    add_product(1, signed_whitened, transposed(whitened), explained);
    update.gain = product(signed_whitened, transposed(update.whitener));
    update.innovations = system.rows(epoch.points.row).transpose();
    step_forward(t, update.innovations, means, factorization.gram);
    update.explained = explained;
    update.means = means;
  }
  // The posterior is proper only with as many negative pivots as negative noise variances.
  if (negative_pivots != n_negative) throw NotPositiveDefinite();
}

double Filter::step_to(const Index t) const {
  return t > 0 && t < n_epochs() ? network.epochs[t].time - network.epochs[t - 1].time : 0;
}

void Filter::step_forward(const Index t, Matrix& data, Matrix& means, Matrix& gram) const {
  const Update& update = updates[t];
  state.move(step_to(t), Direction::forward, means);
  data -= state.observe(means, network.epochs[t]);
  add_product(1, data, transposed(update.gain), means);
  const Matrix whitened = product(data, update.whitener);
  const Matrix signed_whitened = whitened * update.signs.asDiagonal();
  add_product(1, signed_whitened, transposed(whitened), gram);
}

Matrix Filter::gram(const Matrix& x) const {
  Matrix result = Matrix::Zero(x.rows(), x.rows());
  Matrix means = Matrix::Zero(x.rows(), state.size());
  for (Index t = 0; t < n_epochs(); ++t) {
    check_interrupt();
    Matrix data = take_columns(x, network.epochs[t].points.row);
    step_forward(t, data, means, result);
  }
  return result;
}

Matrix Filter::step_back(const Index t, const Matrix& innovations, Matrix& r) const {
  Matrix alpha = -product(r, updates[t].gain);
  if (innovations.rows() > 0) alpha.topRows(innovations.rows()) += updates[t].solve(innovations);
  state.add_observed(alpha, network.epochs[t], r);
  return alpha;
}

Matrix Filter::solved(const Matrix& mix) const {
  Index n = 0;
  for (const Epoch& epoch : network.epochs) n += epoch.points.size();
  Matrix result(mix.cols(), n);
  Matrix r = Matrix::Zero(mix.cols(), state.size());
  for (Index t = n_epochs() - 1; t >= 0; --t) {
    check_interrupt();
    state.move(step_to(t + 1), Direction::back, r);
    const Matrix alpha = step_back(t, product(transposed(mix), updates[t].innovations), r);
    put_columns(alpha, network.epochs[t].points.row, result);
  }
  return result;
}

Adjoint::Adjoint(const Filter& filter, const Index n_rows)
    : filter(filter),
      square(Matrix::Zero(filter.state.size(), filter.state.size())),
      means(Matrix::Zero(n_rows, filter.state.size())) {}

void Adjoint::move_back(const double step) {
  check_interrupt();
  filter.state.move_square(step, Direction::back, square);
  filter.state.move(step, Direction::back, means);
}

// N changes by Y H + H' Y', with Y = H' inverse / 2 - N gain.
Adjoint::Solved Adjoint::absorb(const Index t, const Matrix& innovations) {
  const Update& update = filter.updates[t];
  const Epoch& epoch = filter.network.epochs[t];
  const Matrix signed_whitener = update.whitener * update.signs.asDiagonal();
  Solved result{filter.step_back(t, innovations, means),
                product(signed_whitener, transposed(update.whitener)),
                product(square, update.gain)};
  add_product(1, transposed(update.gain), result.adjoint_gain, result.inverse);
  Matrix y = -result.adjoint_gain.transpose();
  filter.state.add_observed(0.5 * result.inverse, epoch, y);
  Matrix change = Matrix::Zero(square.rows(), square.cols());
  filter.state.add_observed(y.transpose(), epoch, change);
  square += change + change.transpose();
  return result;
}

void append_rows(const Matrix& more, Matrix& a) {
  a.conservativeResize(a.rows() + more.rows(), Eigen::NoChange);
  a.bottomRows(more.rows()) = more;
}

}  // namespace coregp::stations
