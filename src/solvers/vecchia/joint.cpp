#include "solvers/vecchia/joint.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/tiles.h"
#include "solvers/draws.h"
#include "solvers/vecchia/covariances.h"

namespace coregp::vecchia {
namespace {

// Knots are chosen as if each new point were observed with this share of its variance as noise.
constexpr double kDetail = 0.1;
// Data that are one leaf are treated exactly, and so are up to this many new points with them.
constexpr Index kMostExact = 2000;
constexpr double kMostKept = 2e8;  // bytes

Points joined(Points data, const Points& at) {
  data.append(at);
  return data;
}

Vector joined(const Vector& noise, const Vector& variance) {
  Vector result(noise.size() + variance.size());
  result << noise, kDetail * variance;
  return result;
}

Resolution with_room(Resolution resolution, const Index n_data, const Index n_new) {
  if (n_data <= resolution.leaf_size && n_new <= kMostExact) resolution.leaf_size = n_data + n_new;
  return resolution;
}

}  // namespace

Joint::Joint(const System& system, const Points& data, const Points& at, Vector variance,
             const Resolution& resolution)
    : at_(at),
      variance_(std::move(variance)),
      all_(joined(data, at)),
      tree_(system.covariance, all_, joined(system.noise, variance_),
            with_room(resolution, data.size(), at.size())),
      posterior_(tree_, all_, kMostKept),
      placement_(tree_),
      first_knot_{0} {
  posterior_.condition(system);
  for (const Cell* cell : tree_.cells()) {
    for (const Index i : cell->points) {
      if (i >= data.size()) placement_.add(i - data.size(), *cell);
    }
  }
  for (const Cell* cell : tree_.cells()) {
    Index n_own = 0;
    for (const Knots& knots : cell->knots) n_own += knots.n_own();
    first_knot_.push_back(first_knot_.back() + (placement_.is_occupied()(*cell) ? n_own : 0));
  }
}

LeafPrediction Joint::prediction_in(const Cell& leaf, const Node& node) const {
  return {posterior_, node, at_.subset(placement_.in(leaf))};
}

Vector Joint::scales(const Vector& own_variance, const Indices& points) const {
  const Vector wanted = take_rows(variance_, points);
  return (own_variance.array() > 0).select(wanted.cwiseQuotient(own_variance).cwiseSqrt(), 0);
}

Matrix Joint::covariance() {
  Indices all(at_.size());
  std::iota(all.begin(), all.end(), 0);
  const auto values_in = [&](const Cell& leaf, const Node& node) {
    const LeafPrediction prediction = prediction_in(leaf, node);
    const Vector scale = scales(prediction.variance(), placement_.in(leaf));
    return LeafValues{placement_.in(leaf), scale.asDiagonal() * prediction.weights,
                      scale.asDiagonal() * prediction.residual_covariance() * scale.asDiagonal()};
  };
  Matrix result = std::move(group_covariances(posterior_, placement_.is_occupied(),
                                              Membership({all}, at_.size()), values_in)[0]);
  result.diagonal() = variance_;
  return result;
}

Matrix Joint::covariance_of(const Points& others) {
  Placement placement(tree_);
  for (Index i = 0; i < others.size(); ++i) placement.add(i, tree_.leaf_at(others, i));
  Indices all(others.size());
  std::iota(all.begin(), all.end(), 0);
  const auto values_in = [&](const Cell& leaf, const Node& node) {
    const LeafPrediction prediction(posterior_, node, others.subset(placement.in(leaf)));
    return LeafValues{placement.in(leaf), prediction.weights, prediction.residual_covariance()};
  };
  return std::move(group_covariances(posterior_, placement.is_occupied(),
                                     Membership({all}, others.size()), values_in)[0]);
}

Matrix Joint::draw(const Index count, const NormalSource& normal) {
  Matrix for_knots(first_knot_.back(), count);
  normal(for_knots);
  return draw_with_jitter(prior_variance(posterior_.system().covariance, at_), count, normal,
                          [&](const Vector& jitter, const Matrix& for_points) {
                            return colour(for_points, for_knots, jitter);
                          });
}

Matrix Joint::colour(const Matrix& for_points, const Matrix& for_knots, const Vector& jitter) {
  const Index count = for_points.cols();
  Matrix result(at_.size(), count);
  std::vector<Matrix> errors(tree_.cells().size());  // z - E[z], a row for each draw
  const auto enter = [&](const Cell& cell, const Node& node) {
    const Clique& clique = *node.clique;
    Matrix& error = errors[cell.id];
    error.resize(count, clique.size());
    auto inherited = error.leftCols(clique.n_inherited());
    if (cell.parent != nullptr)
      inherited =
          clique.from_parent(*posterior_.node(*cell.parent).clique, errors[cell.parent->id]);
    if (!cell.is_leaf()) {
      auto own = error.rightCols(clique.n_own());
      own = for_knots.middleRows(first_knot_[cell.id], clique.n_own()).transpose();
      solve_right(node.conditional.root, own);
      add_product(1, inherited, node.conditional.slopes, own);
      return;
    }
    const Indices& points = placement_.in(cell);
    const LeafPrediction prediction = prediction_in(cell, node);
    const Vector added = take_rows(jitter, points);
    Matrix root = prediction.residual_covariance();
    root.diagonal() += added;
    cholesky(root);
    Matrix draws = take_rows(for_points, points);
    multiply_left(root, draws);
    add_product(1, prediction.weights, transposed(error), draws);
    put_rows(scales(prediction.variance() + added, points).asDiagonal() * draws, points, result);
  };
  posterior_.visit(placement_.is_occupied(), enter,
                   [&](const Cell& cell, const Node&) { errors[cell.id] = Matrix(); });
  return result;
}

}  // namespace coregp::vecchia
