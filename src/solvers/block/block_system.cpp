#include "solvers/block/block_system.h"

#include <algorithm>
#include <map>
#include <utility>

#include "linalg/session.h"

namespace coregp::block {
namespace {

// Rows predicted at a time: enough for products at full speed.
constexpr Index kPredictionRows = 192;

}  // namespace

BlockSystem::BlockSystem(const Points& points, Split split)
    : points_(points),
      split_(std::move(split)),
      blocks_(split_, points),
      levels_(points),
      batches_(make_batches(points, blocks_)),
      first_block_{0} {
  for (const Batch& batch : batches_)
    first_block_.push_back(first_block_.back() + batch.n_blocks());
}

void BlockSystem::place_knots(const Indices& intervals) {
  knots_.emplace(split_, points_, levels_, intervals);
}

// Sums are kept for each lane, so that they do not depend on the number of threads. Each lane holds
// a matrix of K's size.
Index BlockSystem::n_lanes() const {
  constexpr Index kMostEntries = 1 << 19;
  const Index fitting = kMostEntries / (1 + knots().size() * knots().size());
  return std::min(length(batches_), std::clamp<Index>(fitting / 2 * 2, 2, 16));
}

template <typename Task>
void BlockSystem::for_each_batch(const Task& task) const {
  const Index lanes = n_lanes();
  parallel_for(lanes, 10 * kFlopsPerEntry * static_cast<double>(points_.size()),
               [&](const Index lane, int) {
                 for (Index k = lane; k < length(batches_); k += lanes) {
                   check_interrupt();
                   task(k, lane);
                 }
               });
}

Factorization BlockSystem::decompose(const System& system) {
  struct Sums {
    Evaluator evaluator;
    double log_determinant;
    Matrix gram;
    Matrix projected;
    Matrix half_precision;
  };
  system_ = &system;
  const Covariance local = split_.local.covariance(system.covariance);
  const Index c = system.n_columns();
  const Index m = knots().size();
  std::vector<Sums> lanes;
  lanes.reserve(n_lanes());
  while (length(lanes) < n_lanes()) {
    lanes.push_back(
        {Evaluator(local), 0, Matrix::Zero(c, c), Matrix::Zero(c, m), Matrix::Zero(m, m)});
  }
  for_each_batch([&](const Index k, const Index lane) {
    Batch& batch = batches_[k];
    Sums& sums = lanes[lane];
    sums.log_determinant += batch.invert(local, sums.evaluator, system.noise);
    const Matrix data = system.rows(batch.points().row);
    const Matrix solved = batch.solve(data.transpose());
    add_product(1, solved, data, sums.gram);
    knots().scatter(batch.points().row, solved, sums.projected);
    batch.add_half_precision(knots(), sums.half_precision);
  });
  Sums& total = lanes[0];
  for (Index lane = 1; lane < length(lanes); ++lane) {
    total.log_determinant += lanes[lane].log_determinant;
    total.gram += lanes[lane].gram;
    total.projected += lanes[lane].projected;
    total.half_precision += lanes[lane].half_precision;
  }
  const LowRankUpdate& update = update_.emplace(
      knots().prior(system.covariance), total.half_precision + total.half_precision.transpose());
  projected_ = std::move(total.projected);
  whitened_ = update.whiten(projected_);
  mirror_lower(total.gram);
  return {total.log_determinant + update.log_determinant(), total.gram - square(whitened_)};
}

Matrix BlockSystem::shared_means(const Matrix& mix, const Matrix& h) const {
  return product(product(transposed(mix), projected_), h);
}

Matrix BlockSystem::residuals(const Batch& batch, const Matrix& mix,
                              const Matrix& shared_means) const {
  Matrix result = product(system_->rows(batch.points().row), mix).transpose();
  knots().subtract(batch.points().row, shared_means, result);
  return result;
}

Gradient BlockSystem::differentiate(const Matrix& mix, const FreeParameters& free) const {
  struct Sums {
    Evaluator evaluator;
    CovarianceGradient gradient;
    Curvature curvature;  // through D^-1 alone
    Matrix projected;     // the directions times D^-1 Z
  };
  const Covariance& whole = system_->covariance;
  const Covariance local = split_.local.covariance(whole);
  const LowRankUpdate& update = update_.value();
  const Matrix h = update.posterior_covariance();
  const Matrix means = shared_means(mix, h);
  // α' Z, for α = S^-1 V mix.
  Matrix shared_alpha = product(transposed(mix), projected_);
  add_product(-1, means, update.precision(), shared_alpha);

  Gradient result{CovarianceGradient(whole), Vector(points_.size()), {}};
  knots().add_gradient(whole, shared_alpha, update.projected_inverse(0, h.rows()),
                       result.covariance);
  const Index m = free.count;
  // Negated, since Knots::subtract() carries them to the data.
  const Matrix shared_directions =
      m > 0 ? Matrix(-knots().directions(whole, free, shared_alpha.row(0).transpose())) : Matrix();

  std::vector<Sums> lanes;
  lanes.reserve(n_lanes());
  while (length(lanes) < n_lanes()) {
    lanes.push_back({Evaluator(local),
                     CovarianceGradient(local),
                     {Matrix::Zero(m, m), Matrix::Zero(m, system_->n_columns())},
                     Matrix::Zero(m, knots().size())});
  }
  for_each_batch([&](const Index k, const Index lane) {
    const Batch& batch = batches_[k];
    const Indices& rows = batch.points().row;
    Sums& sums = lanes[lane];
    const Matrix alpha = batch.solve(residuals(batch, mix, means));
    const Vector g = batch.gradient_weights(alpha, knots(), h);
    for (Index block = 0; block < batch.n_blocks(); ++block) {
      const Eigen::Map<const Matrix> own = batch.block_in(g, block);
      for (Index a = 0; a < own.cols(); ++a)
        result.noise[rows[batch.first(block) + a]] = own(a, a) / 2;
    }
    const PairValues values = batch.evaluate(local, sums.evaluator, true);
    batch.add_gradient(local, values, g, sums.gradient);
    if (m == 0) return;
    Matrix directions = batch.directions(local, values, free, alpha.row(0).transpose());
    knots().subtract(rows, shared_directions, directions);
    const Matrix solved = batch.solve(directions);
    add_product(1, solved, transposed(directions), sums.curvature.information);
    add_product(1, solved, system_->rows(rows), sums.curvature.cross);
    knots().scatter(rows, solved, sums.projected);
  });
  Sums& total = lanes[0];
  for (Index lane = 1; lane < length(lanes); ++lane) {
    total.gradient += lanes[lane].gradient;
    total.curvature.information += lanes[lane].curvature.information;
    total.curvature.cross += lanes[lane].curvature.cross;
    total.projected += lanes[lane].projected;
  }
  split_.local.add_gradient(total.gradient, result.covariance);
  if (m > 0) {
    const Matrix whitened = update.whiten(total.projected);
    result.curvature = std::move(total.curvature);
    add_square(-1, whitened, result.curvature.information);
    mirror_lower(result.curvature.information);
    add_product(-1, whitened, transposed(whitened_), result.curvature.cross);
  }
  return result;
}

Matrix BlockSystem::solved(const Matrix& mix) const {
  const Matrix means = shared_means(mix, update_.value().posterior_covariance());
  Matrix result(points_.size(), mix.cols());
  for_each_batch([&](const Index k, Index) {
    const Batch& batch = batches_[k];
    put_rows(batch.solve(residuals(batch, mix, means)).transpose(), batch.points().row, result);
  });
  return result;
}

Vector BlockSystem::inverse_diagonal() const {
  const Matrix h = update_.value().posterior_covariance();
  Vector result(points_.size());
  for_each_batch([&](const Index k, Index) {
    const Batch& batch = batches_[k];
    for (Index block = 0; block < batch.n_blocks(); ++block) {
      const Matrix own = batch.whole_inverse(block, knots(), h);
      for (Index a = 0; a < own.rows(); ++a) {
        result[batch.points().row[batch.first(block) + a]] = own(a, a);
      }
    }
  });
  return result;
}

BlockSystem::Address BlockSystem::address_of(const Index block) const {
  const Index batch =
      std::upper_bound(first_block_.begin(), first_block_.end(), block) - first_block_.begin() - 1;
  return {batch, block - first_block_[batch]};
}

Indices BlockSystem::rows_of(const Address& address) const {
  const Batch& batch = batches_[address.batch];
  const auto begin = batch.points().row.begin() + batch.first(address.block);
  return {begin, begin + batch.size(address.block)};
}

std::vector<Matrix> BlockSystem::inverse_blocks(const std::vector<Indices>& groups) const {
  Indices position(points_.size());
  for (Index k = 0; k < points_.size(); ++k) position[blocks_.order[k]] = k;
  std::vector<Matrix> result(groups.size());
  parallel_for(length(groups), [&](const Index g, int) {
    const Indices& group = groups[g];
    std::map<Index, Indices> members;  // of each block that the group meets
    for (Index a = 0; a < length(group); ++a) {
      const auto next =
          std::upper_bound(blocks_.first.begin(), blocks_.first.end(), position[group[a]]);
      members[next - blocks_.first.begin() - 1].push_back(a);
    }
    result[g].setZero(length(group), length(group));
    Matrix projected(length(group), knots().size());
    for (const auto& [block, own] : members) {
      const Address address = address_of(block);
      Indices places;
      for (const Index a : own) places.push_back(position[group[a]] - blocks_.first[block]);
      const Matrix rows = take_rows(batches_[address.batch].inverse(address.block), places);
      for (Index b = 0; b < length(own); ++b) {
        put_rows(rows.col(places[b]), own, result[g].col(own[b]));
      }
      Matrix sums = Matrix::Zero(length(own), knots().size());
      knots().scatter(rows_of(address), rows, sums);
      put_rows(sums, own, projected);
    }
    result[g] -= square(update_.value().whiten(projected));
  });
  return result;
}

BlockSystem::Projection BlockSystem::project(const Points& at) const {
  const auto site_of = [&](const Index start) { return points_.site[blocks_.order[start]]; };
  std::map<Index, Indices> members;  // of each block
  for (Index i = 0; i < at.size() && !split_.local.is_empty(); ++i) {
    const auto last = blocks_.first.end() - 1;
    const auto found = std::partition_point(blocks_.first.begin(), last, [&](const Index start) {
      return precedes(split_.key, points_.sites, site_of(start), at.sites, at.site[i]);
    });
    if (found != last &&
        !precedes(split_.key, at.sites, at.site[i], points_.sites, site_of(*found))) {
      members[found - blocks_.first.begin()].push_back(i);
    }
  }

  const Covariance local = split_.local.covariance(system_->covariance);
  Projection result;
  Matrix projected = Matrix::Zero(at.size(), knots().size());
  for (auto& [block, rows] : members) {
    const Address address = address_of(block);
    const Indices own = rows_of(address);
    Matrix cross(length(rows), length(own));
    fill_covariance(local, at.subset(rows), points_.subset(own), Part::whole, cross);
    Matrix solved = product(cross, batches_[address.batch].inverse(address.block));
    Matrix sums = Matrix::Zero(length(rows), knots().size());
    knots().scatter(own, solved, sums);
    put_rows(sums, rows, projected);
    result.visits.push_back({address, std::move(rows), std::move(cross), std::move(solved)});
  }
  result.loadings = update_.value().loadings(knots().covariance_with(system_->covariance, at));
  result.uncertainty = update_.value().uncertainty(result.loadings, projected);
  return result;
}

Marginals BlockSystem::predict(const Points& at) const {
  Marginals result{Matrix(at.size(), system_->n_columns()), Vector(at.size())};
  parallel_for((at.size() + kPredictionRows - 1) / kPredictionRows, [&](const Index k, int) {
    const Index start = k * kPredictionRows;
    const Points part = at.range(start, std::min(kPredictionRows, at.size() - start));
    const Projection projection = project(part);
    Matrix means = product(projection.uncertainty, transposed(whitened_));
    Vector variance = prior_variance(system_->covariance, part) -
                      projection.loadings.rowwise().squaredNorm() +
                      projection.uncertainty.rowwise().squaredNorm();
    for (const Visit& visit : projection.visits) {
      const Matrix own = product(visit.solved, system_->rows(rows_of(visit.address)));
      for (Index a = 0; a < length(visit.rows); ++a) {
        means.row(visit.rows[a]) += own.row(a);
        variance[visit.rows[a]] -= visit.solved.row(a).dot(visit.cross.row(a));
      }
    }
    result.means.middleRows(start, part.size()) = means;
    result.variance.segment(start, part.size()) = variance;
  });
  return result;
}

Matrix BlockSystem::covariance(const Points& at) const {
  const Projection projection = project(at);
  Matrix result = prior_covariance(system_->covariance, at);
  add_square(-1, projection.loadings, result);
  add_square(1, projection.uncertainty, result);
  for (const Visit& visit : projection.visits) {
    const Matrix own = product(visit.solved, transposed(visit.cross));
    for (Index b = 0; b < own.cols(); ++b) {
      for (Index a = b; a < own.rows(); ++a) result(visit.rows[a], visit.rows[b]) -= own(a, b);
    }
  }
  mirror_lower(result);
  return result;
}

}  // namespace coregp::block
