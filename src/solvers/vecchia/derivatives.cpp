// The log density of all knots and data is a sum over cells of log N(all in the cell) less
// log N(its inherited knots). The gradient is the posterior mean of that sum's derivative (Fisher's
// identity), so each cell contracts a matrix of weights with the derivative of its own covariance.
//
// Likewise ∂S α is the prior covariance of the data with a sum g = Σ γ z' over the cells, where
// γ = w ∂K L^-T less the same for the inherited knots alone, and w = E[z] L^-1. Then
// D' S^-1 D = the prior variance of g less its posterior variance, and D' S^-1 V = E[g | V].
#include "solvers/vecchia/derivatives.h"

#include <optional>
#include <utility>

#include "kernels/contraction.h"
#include "solvers/directions.h"

namespace coregp::vecchia {
namespace {

// The part of the sums that comes from a cell and all within it.
struct Share {
  CovarianceGradient gradient;
  Curvature curvature;
  // What remains of g once all within the cell is integrated out, as weights on the inherited z:
  // under the prior, and under the posterior.
  Matrix prior;
  Matrix posterior;
};

// L^-T A L^-1, for a symmetric A.
Matrix unwhitened(Matrix a, const Matrix& factor) {
  solve_right(factor, a);
  a.transposeInPlace();
  solve_right(factor, a);
  return (a + a.transpose()) / 2;
}

class Pass {
 public:
  Pass(const Posterior& posterior, const Matrix& mix, const FreeParameters& free)
      : by_noise(posterior.system().noise.size()), posterior_(posterior), mix_(mix), free_(free) {}

  Share of_leaf(const Node& node) {
    const LeafPrior& prior = *node.prior;
    const LeafSystem& system = *node.system;
    const Index m = prior.data.size();
    const Matrix solved = solved_at(node);
    const Matrix alpha = product(transposed(mix_), solved);
    const Matrix means = product(transposed(mix_), node.belief->means);
    const Matrix solved_loadings = system.factor.solve(system.loadings);  // Φ' D^-1
    const Matrix spread = product(node.belief->covariance, solved_loadings);
    // The weights of ∂D are α α' - S^-1, and those of ∂Φ' are E[z' (y - z Φ') D^-1].
    Matrix on_data = square(transposed(alpha)) - system.factor.inverse();
    add_product(1, transposed(solved_loadings), spread, on_data);
    // With little noise these weights are huge, and their rounding errors cancel in the gradient
    // only if every use sees the same ones.
    mirror_lower(on_data);
    const Matrix on_loadings = product(transposed(means), alpha) - spread;
    Matrix on_cross = on_loadings.transpose();
    add_product(-1, on_data, prior.loadings, on_cross);
    for (Index i = 0; i < m; ++i) by_noise[prior.data.row[i]] = on_data(i, i) / 2;

    Share share = empty_share(node.clique->size());
    Matrix change = Matrix::Zero(free_.count, m);  // the weights of g on (y - z Φ') D^-1
    for (Index q = 0; q < length(node.clique->blocks()); ++q) {
      const Clique::Block& block = node.clique->blocks()[q];
      const Index s = block.n_inherited;
      const auto loadings = prior.loadings.middleCols(block.inherited_at, s);
      const auto cross = on_cross.middleCols(block.inherited_at, s);
      Points points = block.knots;
      points.append(prior.data);
      Matrix weights(s + m, s + m);
      Matrix on_knots = product(transposed(loadings), cross);
      add_product(1, on_loadings.middleRows(block.inherited_at, s), loadings, on_knots);
      weights.topLeftCorner(s, s) = -unwhitened(std::move(on_knots), block.factor);
      weights.bottomLeftCorner(m, s) = cross;
      solve_right(block.factor, weights.bottomLeftCorner(m, s));
      weights.bottomRightCorner(m, m) = on_data;
      contract(q, points, s, std::move(weights), share);
      if (free_.count == 0) continue;

      const Matrix mean = means.block(0, block.inherited_at, 1, s);
      Matrix w(1, s + m);
      w.leftCols(s) = mean - product(alpha.topRows(1), loadings);
      w.rightCols(m) = alpha.topRows(1);
      solve_right(block.factor, w.leftCols(s));
      Matrix moved = directions(q, points, w);
      solve_right(transposed(block.factor), moved.leftCols(s));
      change += moved.rightCols(m);
      add_product(-1, moved.leftCols(s), transposed(loadings), change);
      share.prior.middleCols(block.inherited_at, s) =
          moved.leftCols(s) - whitened_directions(q, block, mean);
    }
    if (free_.count == 0) return share;
    for (Index i = 0; i < m; ++i) {
      const Index position = free_.noise_position[prior.data.row[i]];
      if (position >= 0)
        change(position, i) += free_.noise_direction(prior.data.row[i], alpha(0, i));
    }
    share.curvature = {system.factor.square(system.factor.whiten(change)),
                       product(change, transposed(solved))};
    add_product(1, share.prior, transposed(node.belief->means), share.curvature.cross);
    share.posterior = share.prior - product(change, transposed(solved_loadings));
    return share;
  }

  // `shares` holds those of the parts.
  Share of_branch(const Cell& cell, const Node& node,
                  std::vector<std::optional<Share>>& shares) const {
    const Clique& clique = *node.clique;
    const Matrix means = product(transposed(mix_), node.belief->means);
    Share share = empty_share(clique.size());
    for (Index q = 0; q < length(clique.blocks()); ++q) {
      const Clique::Block& block = clique.blocks()[q];
      if (block.n_own == 0) continue;
      // E[z' z] - I, less the same for the inherited z alone.
      const Matrix own_means = block.take(means);
      Matrix moments = block.take(block.take(node.belief->covariance).transpose()) +
                       square(transposed(own_means));
      moments.diagonal().array() -= 1;
      moments.topLeftCorner(block.n_inherited, block.n_inherited).setZero();
      contract(q, block.knots, block.knots.size(), unwhitened(std::move(moments), block.factor),
               share);
      if (free_.count == 0) continue;
      Matrix gamma = whitened_directions(q, block, own_means.topRows(1));
      gamma.leftCols(block.n_inherited) -=
          whitened_directions(q, block, own_means.topLeftCorner(1, block.n_inherited));
      block.add(gamma, share.prior);
    }
    share.curvature.cross = product(share.prior, transposed(node.belief->means));
    share.posterior = share.prior;
    for (const Cell& part : cell.parts) {
      const Share below = *std::exchange(shares[part.id], std::nullopt);
      share.gradient += below.gradient;
      share.curvature.information += below.curvature.information;
      share.curvature.cross += below.curvature.cross;
      share.prior += posterior_.node(part).clique->to_parent(clique, below.prior);
      share.posterior += posterior_.node(part).clique->to_parent(clique, below.posterior);
    }
    Matrix own = share.posterior.rightCols(clique.n_own());
    share.posterior = node.conditional.on_inherited(share.posterior);
    solve_right(transposed(node.conditional.root), own);
    share.curvature.information += square(share.prior.rightCols(clique.n_own())) - square(own);
    share.prior = share.prior.leftCols(clique.n_inherited()).eval();
    return share;
  }

  Vector by_noise;

 private:
  Share empty_share(const Index n_knots) const {
    const Index m = free_.count;
    return {CovarianceGradient(posterior_.system().covariance),
            {Matrix::Zero(m, m), Matrix::Zero(m, mix_.rows())},
            Matrix::Zero(m, n_knots),
            Matrix::Zero(m, n_knots)};
  }

  // Adds the gradient of ½ Σ weights ∘ K, for a component at points that start with some knots.
  void contract(const Index q, const Points& points, const Index n_knots, Matrix weights,
                Share& share) const {
    weights.diagonal().head(n_knots) *= 1 + kKnotNoise;
    weights.triangularView<Eigen::Lower>() = -weights;
    const CovarianceGradient own =
        contract_covariance(posterior_.components()[q], points, Matrix(points.size(), 0), weights);
    share.gradient.parameters += own.parameters;
    share.gradient.b[posterior_.tree().components.term(q)] += own.b[0];
  }

  // w ∂K, a row for each free parameter.
  Matrix directions(const Index q, const Points& points, const Matrix& w) const {
    return kernel_directions(posterior_.components()[q], points,
                             free_.at(Indices(points.size(), -1)), w.transpose());
  }

  // (z L^-1) ∂K L^-T, for as many of a block's knots as z has entries.
  Matrix whitened_directions(const Index q, const Clique::Block& block, Matrix z) const {
    const auto factor = block.factor.topLeftCorner(z.cols(), z.cols());
    solve_right(factor, z);
    Matrix result = directions(q, block.knots.range(0, z.cols()), z);
    solve_right(transposed(factor), result);
    return result;
  }

  const Posterior& posterior_;
  const Matrix& mix_;
  const FreeParameters& free_;
};

}  // namespace

Gradient differentiate(Posterior& posterior, const Matrix& mix, const FreeParameters& free) {
  Pass pass(posterior, mix, free);
  std::vector<std::optional<Share>> shares(posterior.tree().cells().size());
  posterior.visit(nullptr, nullptr, [&](const Cell& cell, const Node& node) {
    shares[cell.id] = cell.is_leaf() ? pass.of_leaf(node) : pass.of_branch(cell, node, shares);
  });
  return {std::move(shares[0]->gradient), std::move(pass.by_noise),
          std::move(shares[0]->curvature)};
}

}  // namespace coregp::vecchia
