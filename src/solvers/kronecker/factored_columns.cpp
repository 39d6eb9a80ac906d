#include "solvers/kronecker/factored_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// For vectors over the sites that are NaN at missing cells.
bool agree_where_known(const Vector& a, const Vector& b) {
  constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();
  return !((a - b).array().abs() > kRounding * a.array().abs()).any();
}

}  // namespace

FactoredColumns::FactoredColumns(const CellGrid& grid, const Index count)
    : grid_(grid), count_(count), shared_(grid.points().n_sites(), 0) {}

Index FactoredColumns::add_factors(const ConstMatrixView& factors) {
  shared_.conservativeResize(Eigen::NoChange, shared_.cols() + factors.cols());
  shared_.rightCols(factors.cols()) = factors;
  return shared_.cols() - factors.cols();
}

void FactoredColumns::add(const Index column, const Index factor, Vector weights) {
  if (column >= 0) uses_.push_back({column, factor, std::move(weights)});
}

void FactoredColumns::add(const Index column, Matrix by_system) {
  own_.push_back({column, std::move(by_system)});
}

Matrix FactoredColumns::whitened(const Index j) const {
  Matrix result(shared_.rows(), shared_.cols() + length(own_));
  result.leftCols(shared_.cols()) = shared_;
  for (Index k = 0; k < length(own_); ++k) {
    result.col(shared_.cols() + k) = own_[k].by_system.col(j);
  }
  grid_.systems().whiten(j, result);
  return result;
}

void FactoredColumns::combine(const Index j, const Matrix& by_factor, Matrix& by_column) const {
  const auto axpy = routines().axpy;
  for (const Use& use : uses_) {
    axpy(by_factor.rows(), use.weights[j], by_factor.col(use.factor).data(),
         by_column.col(use.column).data());
  }
  for (Index k = 0; k < length(own_); ++k) {
    by_column.col(own_[k].column) += by_factor.col(shared_.cols() + k);
  }
}

FactoredColumns::Products FactoredColumns::products() const {
  const Index n_systems = grid_.rotation().cols();
  const Index n_factors = shared_.cols() + length(own_);
  // The full grid's A' S^-1 A, and its S^-1 A at the missing cells.
  struct Sums {
    Matrix gram, missing;
  };
  std::vector<Sums> lanes(std::min<Index>(concurrency(), n_systems));
  const double flops = flops_of(shared_.rows() * n_systems, n_factors, n_factors + 100) +
                       flops_of(n_systems, count_, 10 * count_);
  parallel_for(length(lanes), flops, [&](const Index lane, int) {
    Sums& sums = lanes[lane];
    sums = {Matrix::Zero(count_, count_), Matrix::Zero(grid_.n_missing(), count_)};
    for (Index j = lane; j < n_systems; j += length(lanes)) {
      check_interrupt();
      Matrix x = whitened(j);
      Matrix half = Matrix::Zero(n_factors, count_);
      combine(j, square(Matrix(x.transpose())), half);
      combine(j, half.transpose(), sums.gram);
      if (grid_.n_missing() == 0) continue;
      grid_.systems().finish_solve(j, x);
      combine(j, grid_.at_missing(j, x).transpose(), sums.missing);
    }
  });
  Sums& total = lanes[0];
  for (Index lane = 1; lane < length(lanes); ++lane) {
    total.gram += lanes[lane].gram;
    total.missing += lanes[lane].missing;
  }
  Products result{std::move(total.gram), total.missing.transpose()};
  grid_.whiten_missing(result.correction);
  add_square(-1, result.correction, result.gram);
  mirror_lower(result.gram);
  return result;
}

GridData::GridData(const CellGrid& grid, const System& system)
    : grid_(grid),
      design_(system.design),
      response_(grid.filled(grid.enter(system.response))),
      factor_of_(design_.n_coefficients()) {
  const Points& points = grid.points();
  const Index n_outputs = grid.rotation().rows();
  // A missing cell may hold any value, so a factor serves every output that it agrees with.
  std::vector<Vector> distinct;
  for (Index a = 0; a < design_.values.cols(); ++a) {
    Matrix cells = Matrix::Constant(points.n_sites(), n_outputs, NAN);
    for (Index i = 0; i < points.size(); ++i) {
      cells(points.site[i], points.output[i]) = design_.values(i, a);
    }
    for (Index p = 0; p < n_outputs; ++p) {
      if (a >= design_.n_coefficients(p)) continue;
      if (distinct.empty() || !agree_where_known(distinct.back(), cells.col(p))) {
        distinct.emplace_back(cells.col(p));
      }
      Vector& factor = distinct.back();
      factor = factor.array().isNaN().select(cells.col(p), factor);
      factor_of_[design_.first[p] + a] = length(distinct) - 1;
    }
  }
  factors_.resize(points.n_sites(), length(distinct));
  for (Index k = 0; k < length(distinct); ++k) {
    factors_.col(k) = distinct[k].array().isNaN().select(0, distinct[k]);
  }
  factors_ = grid.systems().to_basis(std::move(factors_));
}

void GridData::add_to(FactoredColumns& columns, const Index first) const {
  const Matrix& rotation = grid_.rotation();
  columns.add(first, response_.mixed(rotation).blocks);
  const Index first_factor = columns.add_factors(factors_);
  for (Index p = 0; p < rotation.rows(); ++p) {
    for (Index c = design_.first[p]; c < design_.first[p + 1]; ++c) {
      columns.add(first + 1 + c, first_factor + factor_of_[c], rotation.row(p));
    }
  }
}

Stack GridData::times(const ConstMatrixView& mix) const {
  const Index n_outputs = grid_.rotation().rows();
  Stack result(factors_.rows(), mix.cols(), n_outputs);
  for (Index p = 0; p < n_outputs; ++p) {
    for (Index k = 0; k < mix.cols(); ++k) {
      auto column = result.blocks.col(p * mix.cols() + k);
      if (mix(0, k) != 0) column = mix(0, k) * response_.blocks.col(p);
      for (Index c = design_.first[p]; c < design_.first[p + 1]; ++c) {
        if (mix(1 + c, k) != 0) column += mix(1 + c, k) * factors_.col(factor_of_[c]);
      }
    }
  }
  return result;
}

}  // namespace coregp
