#include "solvers/vecchia/prediction.h"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/tiles.h"
#include "solvers/vecchia/halo.h"

namespace coregp::vecchia {
namespace {

// Rows predicted at a time: enough for products at full speed.
constexpr Index kRows = 192;

// A leaf as it would be with its halo.
Node widened(const Posterior& posterior, const Cell& leaf, const Node& node) {
  Node wide{node.clique, {}, {}, {}, node.belief};
  wide.prior = posterior.prior_of(*node.clique, with_halo(posterior.tree(), posterior.points(),
                                                          posterior.system().noise, leaf));
  wide.system = posterior.system_of(*wide.prior);
  return wide;
}

// Calls visit(leaf, some) for a few of the points at a time, with the widened leaf that they lie
// in.
void visit_widened(Posterior& posterior, const Points& at,
                   const std::function<void(const Node&, const Indices&)>& visit) {
  Placement placement(posterior.tree());
  for (Index i = 0; i < at.size(); ++i) placement.add(i, posterior.tree().leaf_at(at, i));
  posterior.visit(placement.is_occupied(), nullptr, [&](const Cell& cell, const Node& node) {
    if (!cell.is_leaf()) return;
    const Node wide = widened(posterior, cell, node);
    const Indices& points = placement.in(cell);
    for (auto start = points.begin(); start != points.end();) {
      check_interrupt();
      const Indices some(start, start + std::min(kRows, points.end() - start));
      start += length(some);
      visit(wide, some);
    }
  });
}

}  // namespace

Placement::Placement(const Tree& tree)
    : points_(tree.cells().size()), is_occupied_(points_.size()) {}

void Placement::add(const Index point, const Cell& leaf) {
  points_[leaf.id].push_back(point);
  for (const Cell* cell = &leaf; cell != nullptr && !is_occupied_[cell->id]; cell = cell->parent) {
    is_occupied_[cell->id] = true;
  }
}

LeafPrediction::LeafPrediction(const Posterior& posterior, const Node& leaf, Points points)
    : at(std::move(points)),
      posterior_(posterior),
      leaf_(leaf),
      loadings_(leaf.clique->loadings(posterior.components(), at)),
      cross_(at.size(), leaf.prior->data.size()) {
  fill_covariance(posterior.system().covariance, at, leaf.prior->data, Part::whole, cross_);
  add_product(-1, loadings_, transposed(leaf.prior->loadings), cross_);
  cross_ = leaf.system->factor.whiten(cross_);
  weights = loadings_ - leaf.system->factor.product(cross_, leaf.system->loadings);
}

Matrix LeafPrediction::means() const {
  return leaf_.system->factor.product(cross_, leaf_.system->columns) +
         product(weights, transposed(leaf_.belief->means));
}

Vector LeafPrediction::variance() const {
  return prior_variance(posterior_.system().covariance, at) - loadings_.rowwise().squaredNorm() -
         leaf_.system->factor.squared_norms(cross_) +
         product(weights, leaf_.belief->covariance).cwiseProduct(weights).rowwise().sum();
}

Matrix LeafPrediction::residual_covariance() const {
  return prior_covariance(posterior_.system().covariance, at) - square(loadings_) -
         leaf_.system->factor.square(cross_);
}

Marginals predict(Posterior& posterior, const Points& at) {
  Marginals result{Matrix(at.size(), posterior.system().n_columns()), Vector(at.size())};
  visit_widened(posterior, at, [&](const Node& leaf, const Indices& some) {
    const LeafPrediction prediction(posterior, leaf, at.subset(some));
    put_rows(prediction.means(), some, result.means);
    put_rows(prediction.variance(), some, result.variance);
  });
  return result;
}

// With A = S^-1 V at the leaf's data, they are K* A + Φ* (E[z] - Φ' A).
Matrix predict_means(Posterior& posterior, const Points& at) {
  Matrix result(at.size(), posterior.system().n_columns());
  visit_widened(posterior, at, [&](const Node& leaf, const Indices& some) {
    const Points part = at.subset(some);
    const Matrix solved = solved_at(leaf);
    const Matrix on_knots = leaf.belief->means - product(solved, leaf.prior->loadings);
    Matrix cross(part.size(), leaf.prior->data.size());
    fill_covariance(posterior.system().covariance, part, leaf.prior->data, Part::whole, cross);
    Matrix means = product(cross, transposed(solved));
    add_product(1, leaf.clique->loadings(posterior.components(), part), transposed(on_knots),
                means);
    put_rows(means, some, result);
  });
  return result;
}

std::optional<Matrix> local_covariance(Posterior& posterior, const Points& at,
                                       const Vector& variance) {
  constexpr std::size_t kMostLeaves = 9;
  constexpr double kTolerance = 0.1;  // as much as two leaves' approximations may differ
  const Tree& tree = posterior.tree();
  std::map<Index, Index> counts;  // by leaf
  for (Index i = 0; i < at.size(); ++i) ++counts[tree.leaf_at(at, i).id];
  if (counts.empty() || counts.size() > kMostLeaves) return std::nullopt;
  const auto fullest =
      std::max_element(counts.begin(), counts.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  Placement placement(tree);
  placement.add(0, *tree.cells()[fullest->first]);

  std::optional<Matrix> result;
  posterior.visit(placement.is_occupied(), nullptr, [&](const Cell& cell, const Node& node) {
    if (!cell.is_leaf()) return;
    const Node wide = widened(posterior, cell, node);
    const LeafPrediction prediction(posterior, wide, at);
    const Eigen::ArrayXd ratios = variance.cwiseQuotient(prediction.variance());
    if (!((ratios - 1).abs() < kTolerance).all()) return;
    Matrix covariance = prediction.residual_covariance();
    add_product(1, product(prediction.weights, node.belief->covariance),
                transposed(prediction.weights), covariance);
    const Vector scale = ratios.sqrt();
    result = scale.asDiagonal() * covariance * scale.asDiagonal();
    mirror_lower(*result);
  });
  return result;
}

}  // namespace coregp::vecchia
