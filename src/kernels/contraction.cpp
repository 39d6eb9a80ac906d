#include "kernels/contraction.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/tiles.h"

namespace coregp {
namespace {

// An entry below the diagonal stands for its mirror image too.
class CovarianceContraction {
 public:
  CovarianceContraction(const Covariance& covariance, const Points& points)
      : total(covariance),
        covariance_(covariance),
        points_(points),
        weights_(covariance.b.size()),
        values_(covariance.b.size()) {}

  void add(Evaluator& evaluator, const Rectangle& tile, const Matrix& alpha,
           const ConstMatrixView& m) {
    const Index top = points_.first[tile.row];
    const Index bottom = points_.first[tile.row + tile.rows];
    for (Index q = 0; q < length(values_); ++q) {
      values_[q] = &evaluator.evaluate(q);
      weights_[q].setZero(values_[q]->size());
    }
    column_.resize(std::max(length(column_), bottom - top));
    const auto axpy = routines().axpy;
    const Index right = std::min(points_.first[tile.col + tile.cols], bottom);
    for (Index j = points_.first[tile.col]; j < right; ++j) {
      const Index begin = std::max(top, j);
      Eigen::Map<Vector> g(column_.data(), bottom - begin);
      g = -m.col(j).segment(begin, g.size());
      for (Index c = 0; c < alpha.cols(); ++c)
        axpy(g.size(), alpha(j, c), &alpha(begin, c), g.data());
      if (begin == j) g[0] /= 2;
      for (Index q = 0; q < length(values_); ++q) add_column(q, tile, {begin, g.size(), j, 1});
    }
    GradientSink sink(total.parameters);
    for (Index q = 0; q < length(values_); ++q) evaluator.differentiate(q, weights_[q], sink);
  }

  CovarianceGradient total;

 private:
  // Splits part of a column of G between the derivatives for k_q and for B_q.
  void add_column(const Index q, const Rectangle& tile, const Rectangle& part) {
    const Index offset = (points_.site[part.col] - tile.col) * tile.rows - tile.row;
    const Index* const output = &points_.output[part.row];
    const Index* const site = &points_.site[part.row];
    const double* const g = column_.data();
    const double* const k = values_[q]->data();
    const double* const b = covariance_.b[q].col(points_.output[part.col]).data();
    double* const by_k = weights_[q].data();
    double* const by_b = total.b[q].col(points_.output[part.col]).data();
    if (total.b[q].size() == 1 && site[part.rows - 1] - site[0] == part.rows - 1) {
      routines().axpy(part.rows, b[0], g, by_k + offset + site[0]);
      by_b[0] += routines().dot(part.rows, g, k + offset + site[0]);
      return;
    }
    for (Index i = 0; i < part.rows; ++i) {
      const double entry = g[i];
      by_k[offset + site[i]] += entry * b[output[i]];
      by_b[output[i]] += entry * k[offset + site[i]];
    }
  }

  const Covariance& covariance_;
  const Points& points_;
  std::vector<Tile> weights_;
  std::vector<const Tile*> values_;
  std::vector<double> column_;
};

}  // namespace

Vector contract_kernel(const KernelSpec& spec, const Vector& parameters, const Matrix& x,
                       const Matrix& g) {
  std::vector<Vector> lanes(n_lanes(x.rows()), Vector::Zero(parameters.size()));
  const auto contract = [&](Evaluator& evaluator, const Rectangle& tile, const Index lane) {
    Tile weight = Tile::Zero(evaluator.evaluate(0).size());
    for (Index j = 0; j < tile.cols; ++j) {
      const Index diagonal = tile.col + j - tile.row;
      const Index begin = std::clamp<Index>(diagonal, 0, tile.rows);
      weight.segment(j * tile.rows + begin, tile.rows - begin) =
          g.col(tile.col + j).segment(tile.row + begin, tile.rows - begin);
      if (diagonal >= 0 && diagonal < tile.rows) weight[j * tile.rows + diagonal] /= 2;
    }
    GradientSink sink(lanes[lane]);
    evaluator.differentiate(0, weight, sink);
  };
  for_each_tile(
      {x, x, Part::lower}, [&] { return Evaluator({&spec}, parameters); }, contract);
  for (Index lane = 1; lane < length(lanes); ++lane) lanes[0] += lanes[lane];
  return lanes[0];
}

CovarianceGradient contract_covariance(const Covariance& covariance, const Points& points,
                                       const Matrix& alpha, const ConstMatrixView& m) {
  std::vector<CovarianceContraction> lanes;
  lanes.reserve(n_lanes(points.n_sites()));
  while (length(lanes) < n_lanes(points.n_sites())) lanes.emplace_back(covariance, points);
  for_each_tile(
      {points.sites, points.sites, Part::lower}, [&] { return Evaluator(covariance); },
      [&](Evaluator& evaluator, const Rectangle& tile, const Index lane) {
        lanes[lane].add(evaluator, tile, alpha, m);
      });
  for (Index lane = 1; lane < length(lanes); ++lane) lanes[0].total += lanes[lane].total;
  return std::move(lanes[0].total);
}

}  // namespace coregp
