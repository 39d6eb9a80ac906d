#include "solvers/stations/derivatives.h"

#include <algorithm>
#include <utility>

#include "kernels/contraction.h"
#include "kernels/tiles.h"
#include "solvers/directions.h"

namespace coregp::stations {
namespace {

// For the step that follows an update. If F changes by E, the objective changes by
// step × <E, r' (m - r U) + N U>.
void add_step_gradient(const Adjoint& adjoint, const Matrix& explained, Matrix means,
                       const double step, Vector& gradient) {
  add_product(-1, adjoint.means, explained, means);
  for (const Block& block : adjoint.filter.state.blocks) {
    const auto slot = [&](const Matrix& x, const Index s) {
      return x.middleCols(block.first_of(s), block.size()).array();
    };
    for (const auto& [parameter, generator, stationary] : block.time.slopes) {
      for (Index from = 0; from < block.n_slots(); ++from) {
        for (Index to = 0; to < block.n_slots(); ++to) {
          if (generator(to, from) == 0) continue;
          gradient[parameter] += step * generator(to, from) *
                                 ((slot(adjoint.means, to) * slot(means, from)).sum() +
                                  (slot(adjoint.square, to) * slot(explained, from)).sum());
        }
      }
    }
  }
}

// From the gradient for State::prior to those for a block's kernels in space and its
// TimeKernel::stationary.
void add_block_gradient(const Block& block, const Matrix& by_prior, CovarianceGradient& total) {
  Matrix by_between = Matrix::Zero(block.size(), block.size());
  Vector by_stationary(block.n_slots());
  for (Index slot = 0; slot < block.n_slots(); ++slot) {
    const auto own =
        by_prior.block(block.first_of(slot), block.first_observed(), block.size(), block.size());
    by_between += block.time.stationary[slot] * own;
    by_stationary[slot] = own.cwiseProduct(block.between).sum();
  }
  for (const TimeKernel::Slope& slope : block.time.slopes) {
    total.parameters[slope.parameter] += slope.stationary.dot(by_stationary);
  }
  const Matrix negated = -(by_between + by_between.transpose());
  block.part.space.add_gradient(
      contract_covariance(block.space, block.series.points, Matrix(block.size(), 0), negated),
      total);
}

// Σ_t' m(t - t') a(t'), for `a` with a column for each epoch, and then the same for each of the
// kernel's slopes.
std::vector<Matrix> convolve(const Filter& filter, const TimeKernel& kernel, const Matrix& a) {
  const Index n_sums = 1 + length(kernel.slopes);
  const auto inflow = [&](const Index j) -> const Vector& {
    return j == 0 ? kernel.stationary : kernel.slopes[j - 1].stationary;
  };
  std::vector<Matrix> result(n_sums);
  for (Index j = 0; j < n_sums; ++j) result[j] = inflow(j)[kernel.observed] * a;
  for (const bool is_forward : {true, false}) {
    std::vector<Matrix> sums(n_sums, Matrix::Zero(a.rows(), kernel.n_slots()));
    for (Index k = 0; k < a.cols(); ++k) {
      const Index t = is_forward ? k : a.cols() - 1 - k;
      const double step = filter.step_to(is_forward ? t : t + 1);
      const Matrix transition = kernel.transition(step);
      for (Index j = 0; j < n_sums; ++j) {
        sums[j] = product(sums[j], transposed(transition));
        if (j > 0) add_product(step, sums[0], transposed(kernel.slopes[j - 1].generator), sums[j]);
        result[j].col(t) += sums[j].col(kernel.observed);
      }
      for (Index j = 0; j < n_sums; ++j) {
        for (Index s = 0; s < kernel.n_slots(); ++s) sums[j].col(s) += inflow(j)[s] * a.col(t);
      }
    }
  }
  return result;
}

// The directions of solvers/directions.h that one block adds.
class BlockDirections {
 public:
  BlockDirections(const Filter& filter, const Block& block, const Points& points,
                  const Vector& alpha)
      : block_(block),
        points_(points),
        stations_(block.series.points.sites),
        n_outputs_(block.space.structure->n_outputs),
        epoch_of_(points.size()) {
    // A row for each station of each output.
    Matrix spread = Matrix::Zero(stations_.rows() * n_outputs_, filter.n_epochs());
    for (Index t = 0; t < filter.n_epochs(); ++t) {
      for (const Index i : filter.network.epochs[t].points.row) {
        epoch_of_[i] = t;
        spread(station(i) + stations_.rows() * points.output[i], t) += alpha[i];
      }
    }
    convolved_ = convolve(filter, block.time, spread);
  }

  Matrix values(const FreeParameters& free) const {
    const Vector& parameters = block_.space.parameters;
    const Covariance whole(block_.part.whole.structure, parameters);
    Directions directions(whole, points_, free);
    const Grid grid{stations_, stations_, Part::whole};
    for (Index q = 0; q < length(whole.b); ++q) {
      const KernelSpec& space = block_.space.structure->terms[q].input;
      Matrix k(stations_.rows(), stations_.rows());
      fill_kernel(space, parameters, grid, k);
      const std::vector<Matrix> by_space = kernel_derivatives(space, parameters, grid);

      const Indices& inputs = directions.inputs[q];
      Matrix products(points_.n_sites(), n_outputs_ * (1 + length(inputs)));
      products.leftCols(n_outputs_) = at_sites(k, convolved_[0]);
      for (Index j = 0; j < length(inputs); ++j) {
        const auto& slopes = block_.time.slopes;
        const auto slope = std::find_if(slopes.begin(), slopes.end(), [&](const auto& own) {
          return own.parameter == inputs[j];
        });
        products.middleCols((j + 1) * n_outputs_, n_outputs_) =
            slope == slopes.end() ? at_sites(by_space[inputs[j]], convolved_[0])
                                  : at_sites(k, convolved_[1 + (slope - slopes.begin())]);
      }
      directions.add_term(q, 0, products);
    }
    return std::move(directions.values);
  }

 private:
  Index station(const Index i) const {
    return block_.series.points.site[block_.series.of_point[i]];
  }

  // Mixes the stations by k, and gives a row for each site of the data and a column for each
  // output.
  Matrix at_sites(const Matrix& k, const Matrix& sums) const {
    const Matrix mixed =
        product(k, Eigen::Map<const Matrix>(sums.data(), k.rows(), n_outputs_ * sums.cols()));
    Matrix result(points_.n_sites(), n_outputs_);
    for (Index s = 0; s < points_.n_sites(); ++s) {
      const Index i = points_.first[s];
      result.row(s) = mixed.row(station(i)).segment(n_outputs_ * epoch_of_[i], n_outputs_);
    }
    return result;
  }

  const Block& block_;
  const Points& points_;
  const Matrix& stations_;
  const Index n_outputs_;
  Indices epoch_of_;
  std::vector<Matrix> convolved_;
};

Curvature curvature(const Filter& filter, const System& system, const Points& points,
                    const Vector& alpha, const FreeParameters& free) {
  const Index m = free.count;
  const Index c = system.n_columns();
  Matrix rows(m + c, points.size());
  for (const Epoch& epoch : filter.network.epochs) {
    const Indices& own = epoch.points.row;
    Matrix part =
        kernel_directions(filter.state.instant, epoch.points, free.at(own), take_rows(alpha, own));
    append_rows(system.rows(own).transpose(), part);
    put_columns(part, own, rows);
  }
  for (const Block& block : filter.state.blocks) {
    rows.topRows(m) += BlockDirections(filter, block, points, alpha).values(free);
  }
  const Matrix gram = filter.gram(rows);
  return {gram.topLeftCorner(m, m), gram.topRightCorner(m, c)};
}

}  // namespace

Gradient differentiate(const Filter& filter, const System& system, const Points& points,
                       const Matrix& mix, const FreeParameters& free) {
  const State& state = filter.state;
  Gradient result{CovarianceGradient(system.covariance), Vector(points.size()), {}};
  Matrix by_prior = Matrix::Zero(state.size(), state.size());
  Vector alpha(points.size());
  Adjoint adjoint(filter, mix.cols());
  for (Index t = filter.n_epochs() - 1; t >= 0; --t) {
    const Epoch& epoch = filter.network.epochs[t];
    const Update& update = filter.updates[t];
    adjoint.move_back(filter.step_to(t + 1));
    add_step_gradient(adjoint, update.explained, product(transposed(mix), update.means),
                      filter.step_to(t + 1), result.covariance.parameters);
    const Matrix later = adjoint.means;
    Adjoint::Solved own = adjoint.absorb(t, product(transposed(mix), update.innovations));
    const Matrix columns = own.alpha.transpose();
    put_rows(columns.col(0), epoch.points.row, alpha);

    // The gradient for the epoch's block of S, and with that the one for Π H'.
    const Matrix by_block = 0.5 * (product(columns, own.alpha) - own.inverse);
    put_rows(Vector(by_block.diagonal()), epoch.points.row, result.noise);
    Matrix by_cross = own.adjoint_gain.transpose();
    add_product(1, columns, later, by_cross);
    state.add_observed(by_block, epoch, by_cross);
    state.add_observed(by_cross.transpose(), epoch, by_prior);
    if (state.instant.b.empty()) continue;
    filter.network.separation.instant.add_gradient(
        contract_covariance(state.instant, epoch.points, columns, own.inverse), result.covariance);
  }
  for (const Block& block : state.blocks) add_block_gradient(block, by_prior, result.covariance);
  if (free.count > 0) result.curvature = curvature(filter, system, points, alpha, free);
  return result;
}

}  // namespace coregp::stations
