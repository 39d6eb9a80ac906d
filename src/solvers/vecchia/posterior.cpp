#include "solvers/vecchia/posterior.h"

#include <algorithm>
#include <utility>

#include "kernels/tiles.h"

namespace coregp::vecchia {
namespace {

// A difference that is smaller than its terms by this factor has too few digits left.
constexpr double kMostCancellation = 1e9;

double bytes_of(const Cell& cell) {
  double knots = 0;
  double factors = 0;
  for (Index q = 0; q < length(cell.knots); ++q) {
    const Knots& own = cell.knots[q];
    knots += static_cast<double>(own.size());
    factors += flops_of(own.size(), own.size(), 1);
    if (cell.parent != nullptr)
      factors += flops_of(own.n_inherited(), cell.parent->knots[q].size(), 1);
  }
  const auto data = static_cast<double>(cell.points.size());
  return sizeof(double) * (factors + knots * knots + 2 * data * (data + knots));
}

}  // namespace

// What the data in a cell say about its inherited z, with all else in it integrated out: for the
// column v of V, the log density is -(log_determinant + gram_vv - 2 shifts_v z' + z precision z')
// / 2.
struct Posterior::Message {
  double log_determinant = 0;
  Matrix gram;
  Matrix shifts;
  Matrix precision;
};

Matrix Conditional::on_inherited(const Matrix& weights) const {
  Matrix result = weights.leftCols(slopes.rows());
  add_product(1, weights.rightCols(slopes.cols()), transposed(slopes), result);
  return result;
}

Posterior::Posterior(const Tree& tree, const Points& points, const double most_bytes)
    : tree_(tree), points_(points), nodes_(tree.cells().size()), is_kept_(nodes_.size()) {
  std::vector<const Cell*> cells = tree.cells();
  std::stable_sort(cells.begin(), cells.end(),
                   [](const Cell* a, const Cell* b) { return a->size > b->size; });
  double bytes = 0;
  for (const Cell* cell : cells) {
    bytes += bytes_of(*cell);
    is_kept_[cell->id] = bytes <= most_bytes;
  }
}

Node& Posterior::prepare(const Cell& cell) {
  Node& node = nodes_[cell.id];
  if (!node.clique) {
    node.clique.emplace(components_, points_, cell,
                        cell.parent == nullptr ? nullptr : &*nodes_[cell.parent->id].clique);
  }
  if (!cell.is_leaf()) return node;
  if (!node.prior) {
    const auto end =
        std::lower_bound(cell.points.begin(), cell.points.end(), system_->noise.size());
    node.prior = prior_of(*node.clique, {cell.points.begin(), end});
  }
  if (!node.system) node.system = system_of(*node.prior);
  return node;
}

LeafPrior Posterior::prior_of(const Clique& clique, const Indices& data) const {
  LeafPrior result{points_.subset(data), {}, Matrix(length(data), length(data))};
  result.loadings = clique.loadings(components_, result.data);
  fill_covariance(system_->covariance, result.data, result.data, Part::lower, result.residual);
  add_square(-1, result.loadings, result.residual);
  mirror_lower(result.residual);
  return result;
}

LeafSystem Posterior::system_of(const LeafPrior& prior) const {
  SignedCholesky factor(prior.residual, prior.data.sorted(system_->noise));
  Matrix loadings = factor.whiten(prior.loadings.transpose());
  Matrix columns = factor.whiten(system_->rows(prior.data.row).transpose());
  return {std::move(factor), std::move(loadings), std::move(columns)};
}

void Posterior::release_parts(const Cell& cell) {
  for (const Cell& part : cell.parts) {
    if (is_kept_[part.id]) continue;
    Node& node = nodes_[part.id];
    node = {{}, {}, {}, std::move(node.conditional), {}};
  }
}

Factorization Posterior::condition(const System& system) {
  system_ = &system;
  const Vector& parameters = system.covariance.parameters;
  const bool is_same = !components_.empty() && components_[0].parameters == parameters;
  if (!is_same) components_ = tree_.components.at(parameters);
  for (Node& node : nodes_) {
    if (!is_same) node = Node();
    node.system.reset();
    node.belief.reset();
  }
  std::vector<Message> messages(nodes_.size());
  Vector largest = Vector::Zero(length(nodes_));
  const auto enter = [&](const Cell& cell) {
    prepare(cell);
    return true;
  };
  const auto leave = [&](const Cell& cell) {
    if (cell.is_leaf()) {
      const auto& [factor, loadings, columns] = *nodes_[cell.id].system;
      messages[cell.id] = {factor.log_determinant(), factor.square(columns),
                           factor.product(columns, loadings), factor.square(loadings)};
      largest[cell.id] = messages[cell.id].gram.diagonal().maxCoeff();
      return;
    }
    messages[cell.id] = eliminate(cell, messages);
    for (const Cell& part : cell.parts) messages[part.id] = Message();
    release_parts(cell);
  };
  walk(tree_.root(), enter, leave);
  Matrix& gram = messages[0].gram;
  const bool is_precise =
      largest.sum() < kMostCancellation * std::min(1.0, gram.diagonal().cwiseAbs().minCoeff());
  return {messages[0].log_determinant, is_precise ? std::move(gram) : gram_of_residuals()};
}

// With little noise, the messages give V' S^-1 V as a small difference of huge terms. It is also
// the sum of squares of the posterior means of all z and of the leaves' residuals, which is at its
// least there and so hardly feels their rounding.
Matrix Posterior::gram_of_residuals() {
  std::vector<Matrix> sums(nodes_.size());
  visit(nullptr, nullptr, [&](const Cell& cell, const Node& node) {
    const Matrix& means = node.belief->means;
    Matrix& sum = sums[cell.id];
    sum = cell.is_leaf() ? node.system->factor.square(node.system->columns -
                                                      product(means, node.system->loadings))
                         : square(means.rightCols(node.clique->n_own()));
    for (const Cell& part : cell.parts) sum += std::exchange(sums[part.id], {});
  });
  return std::move(sums[0]);
}

// Adds up the parts' messages, and integrates out the cell's own z.
Posterior::Message Posterior::eliminate(const Cell& cell, const std::vector<Message>& messages) {
  Node& node = nodes_[cell.id];
  const Clique& clique = *node.clique;
  const Index n_columns = system_->n_columns();
  Message sum{0, Matrix::Zero(n_columns, n_columns), Matrix::Zero(n_columns, clique.size()),
              Matrix::Zero(clique.size(), clique.size())};
  for (const Cell& part : cell.parts) {
    const Message& message = messages[part.id];
    const Clique& below = *nodes_[part.id].clique;
    sum.log_determinant += message.log_determinant;
    sum.gram += message.gram;
    sum.shifts += below.to_parent(clique, message.shifts);
    sum.precision +=
        below.to_parent(clique, below.to_parent(clique, message.precision).transpose());
  }

  const Index inherited = clique.n_inherited();
  const Index own = clique.n_own();
  auto& [intercepts, slopes, root] = node.conditional;
  root = sum.precision.bottomRightCorner(own, own);
  root.diagonal().array() += 1;
  Message result{sum.log_determinant + cholesky(root), std::move(sum.gram),
                 sum.shifts.leftCols(inherited), sum.precision.topLeftCorner(inherited, inherited)};
  intercepts = sum.shifts.rightCols(own);
  slopes = -sum.precision.topRightCorner(inherited, own);
  solve_right(transposed(root), intercepts);
  solve_right(transposed(root), slopes);
  result.gram -= square(intercepts);
  add_product(1, intercepts, transposed(slopes), result.shifts);
  add_square(-1, slopes, result.precision);
  mirror_lower(result.precision);
  solve_right(root, intercepts);
  solve_right(root, slopes);
  return result;
}

Belief Posterior::belief_of(const Cell& cell) const {
  const Node& node = nodes_[cell.id];
  const Clique& clique = *node.clique;
  const Index inherited = clique.n_inherited();
  const Index own = clique.n_own();
  Belief result{Matrix(system_->n_columns(), clique.size()), Matrix(clique.size(), clique.size())};
  auto known = result.covariance.topLeftCorner(inherited, inherited);
  if (cell.parent != nullptr) {
    const Node& parent = nodes_[cell.parent->id];
    result.means.leftCols(inherited) = clique.from_parent(*parent.clique, parent.belief->means);
    known = clique.from_parent(
        *parent.clique, clique.from_parent(*parent.clique, parent.belief->covariance).transpose());
  }
  if (cell.is_leaf()) return result;

  const auto& [intercepts, slopes, root] = node.conditional;
  result.means.rightCols(own) = intercepts + product(result.means.leftCols(inherited), slopes);
  auto cross = result.covariance.bottomLeftCorner(own, inherited);
  cross = product(transposed(slopes), known);
  auto fresh = result.covariance.bottomRightCorner(own, own);
  fresh = root;
  invert_triangle(fresh);
  square_triangle(fresh);
  add_product(1, cross, slopes, fresh);
  mirror_lower(result.covariance);
  return result;
}

void Posterior::visit(const Wanted& is_wanted, const Visitor& enter, const Visitor& leave) {
  const auto complete = [&](const Cell& cell) {
    if (is_wanted && !is_wanted(cell)) return false;
    Node& node = prepare(cell);
    if (!node.belief) node.belief = belief_of(cell);
    if (enter) enter(cell, node);
    return true;
  };
  walk(tree_.root(), complete, [&](const Cell& cell) {
    if (leave) leave(cell, nodes_[cell.id]);
    release_parts(cell);
  });
}

void Posterior::visit_leaves(const Visitor& visitor) {
  visit(nullptr, nullptr, [&](const Cell& cell, const Node& node) {
    if (cell.is_leaf()) visitor(cell, node);
  });
}

Matrix solved_at(const Node& leaf) {
  const auto& [factor, loadings, columns] = *leaf.system;
  return factor.solve(columns - product(leaf.belief->means, loadings));
}

}  // namespace coregp::vecchia
