#include "kernels/contraction.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/tiles.h"

namespace coregp {
namespace {

// An entry below the diagonal stands for its mirror image too.
class CovarianceContraction {
 public:
  CovarianceContraction(const Covariance& covariance, const Points& points)
      : total(covariance), covariance_(covariance), points_(points) {}

  void add(Evaluator& evaluator, const Rectangle& tile, const Matrix& alpha,
           const ConstMatrixView& m) {
    const Index top = points_.first[tile.row];
    const Index bottom = points_.first[tile.row + tile.rows];
    const std::vector<const Tile*>& k = evaluator.evaluate_all();
    std::optional<Layers>& layers = evaluator.layers;
    by_k_.resize(layers ? 1 : k.size());
    if (layers) {
      layers->set_zero(evaluator.pairs.size());
    } else {
      for (Tile& own : by_k_) own.setZero(evaluator.pairs.size());
    }
    const Index right = std::min(points_.first[tile.col + tile.cols], bottom);
    for (Index j = points_.first[tile.col]; j < right; ++j) {
      const Index begin = std::max(top, j);
      const Column column{j, begin, bottom - begin,
                          (points_.site[j] - tile.col) * tile.rows - tile.row};
      form(column, alpha, m);
      if (layers) {
        add_to_layers(column, *layers);
      } else {
        for (Index q = 0; q < length(k); ++q) add_to_term(column, q, *k[q]);
      }
    }
    GradientSink sink(total.parameters);
    for (Index q = 0; q < length(k); ++q) {
      Tile& by_k = by_k_[layers ? 0 : q];
      if (layers) layers->unmix(covariance_.b[q], *k[q], by_k, total.b[q]);
      evaluator.differentiate(q, by_k, sink);
    }
  }

  CovarianceGradient total;

 private:
  // Part of column j of G. Its row i is at offset + site[i] in the tile.
  struct Column {
    Index j;
    Index begin;
    Index size;
    Index offset;
  };

  void form(const Column& column, const Matrix& alpha, const ConstMatrixView& m) {
    g_.resize(std::max(length(g_), column.size));
    summands_.resize(1 + alpha.cols());
    summands_[0] = {-1, m.col(column.j).data() + column.begin};
    for (Index c = 0; c < alpha.cols(); ++c) {
      summands_[1 + c] = {alpha(column.j, c), &alpha(column.begin, c)};
    }
    routines().weighted_sum(column.size, {summands_.data(), length(summands_)}, HUGE_VAL,
                            g_.data());
    if (column.begin == column.j) g_[0] /= 2;
  }

  void add_to_layers(const Column& column, Layers& layers) const {
    const Index* const output = &points_.output[column.begin];
    const Index* const site = &points_.site[column.begin];
    const Index* const starts = layers.starts(points_.output[column.j]);
    const double* const g = g_.data();
    double* const sums = layers.data();
    if (covariance_.structure->n_outputs == 1 && points_.size() == points_.n_sites()) {
      return routines().axpy(column.size, 1, g, sums + (column.offset + site[0]));
    }
    for (Index i = 0; i < column.size; ++i)
      sums[starts[output[i]] + column.offset + site[i]] += g[i];
  }

  // Splits the column between the derivatives for k_q and for B_q.
  void add_to_term(const Column& column, const Index q, const Tile& k) {
    const Index* const output = &points_.output[column.begin];
    const Index* const site = &points_.site[column.begin];
    const double* const g = g_.data();
    const double* const b = covariance_.b[q].col(points_.output[column.j]).data();
    double* const by_k = by_k_[q].data();
    double* const by_b = total.b[q].col(points_.output[column.j]).data();
    for (Index i = 0; i < column.size; ++i) {
      const double entry = g[i];
      by_k[column.offset + site[i]] += entry * b[output[i]];
      by_b[output[i]] += entry * k[column.offset + site[i]];
    }
  }

  const Covariance& covariance_;
  const Points& points_;
  std::vector<Tile> by_k_;
  std::vector<double> g_;
  std::vector<Summand> summands_;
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
      site_grid(*covariance.structure, points, points, Part::lower),
      [&] { return Evaluator(covariance, points, points); },
      [&](Evaluator& evaluator, const Rectangle& tile, const Index lane) {
        lanes[lane].add(evaluator, tile, alpha, m);
      });
  for (Index lane = 1; lane < length(lanes); ++lane) lanes[0].total += lanes[lane].total;
  return std::move(lanes[0].total);
}

}  // namespace coregp
