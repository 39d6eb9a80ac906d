#include "solvers/vecchia/vecchia.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "solvers/vecchia/covariances.h"
#include "solvers/vecchia/derivatives.h"
#include "solvers/vecchia/joint_solver.h"
#include "linalg/lots.h"

namespace coregp {
namespace vecchia {
namespace {

constexpr Index kCheckPoints = 160;
// Predicting up to this many points costs mostly a visit to each one's leaf.
constexpr Index kFewPoints = 3000;

// The bytes of cells to keep between visits.
double most_kept(const Workload& workload) { return std::min(1.1e9, workload.memory_limit / 4); }

// With U = Φ' D^-1, a leaf's block of S^-1 is D^-1 - U' Cov(z) U.
Vector inverse_diagonal_at(const Node& leaf) {
  const Matrix u = leaf.system->factor.solve(leaf.system->loadings);
  return leaf.system->factor.inverse_diagonal() -
         product(leaf.belief->covariance, u).cwiseProduct(u).colwise().sum().transpose();
}

class VecchiaSolver final : public JointSolver {
 public:
  VecchiaSolver(const Points& points, const Index leaf_size, const double most_kept)
      : JointSolver(points), leaf_size_(leaf_size), most_kept_(most_kept) {}

  void adapt(const Covariance& covariance, const Vector& noise, const int level) override {
    last_.reset();
    posterior_.reset();
    tree_.emplace(covariance, points(), noise, Resolution{level, leaf_size_});
    posterior_.emplace(*tree_, points(), most_kept_);
  }

  bool has_levels() const override { return points().size() > leaf_size_; }
  double flops() const override { return tree_.value().flops(); }

  // Half lie anywhere in the box around the data, and half at every distance from some datum.
  Points check_points() const override {
    const Space& space = tree_.value().space;
    Lots lots(0);
    Matrix positions(kCheckPoints, points().sites.cols());
    Indices outputs(kCheckPoints);
    for (Index k = 0; k < kCheckPoints; ++k) {
      const Index i = lots.below(points().size());
      const double way = k % 2 == 0 ? 1 : std::pow(lots.uniform(), 4);
      outputs[k] = k / 2 % system().covariance.structure->n_outputs;
      positions.row(k) = points().sites.row(points().site[i]);
      for (const Index d : space.columns()) {
        if (space.rate(d) == 0) continue;
        const double anywhere =
            space.low()[d] + lots.uniform() * (space.high()[d] - space.low()[d]);
        positions(k, d) = way * anywhere + (1 - way) * space.position(points(), i, d);
      }
    }
    return space.points_at(std::move(positions), outputs);
  }

  std::unique_ptr<Solver> for_points(const Points& others) const override {
    return std::make_unique<VecchiaSolver>(others, leaf_size_, most_kept_);
  }

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    return vecchia::differentiate(*posterior_, mix, free);
  }

  Matrix solved(const Matrix& mix) override {
    Matrix result(points().size(), mix.cols());
    posterior_->visit_leaves([&](const Cell& leaf, const Node& node) {
      put_rows(product(transposed(solved_at(node)), mix), leaf.points, result);
    });
    return result;
  }

  Vector inverse_diagonal() override {
    Vector result(points().size());
    posterior_->visit_leaves([&](const Cell& leaf, const Node& node) {
      put_rows(inverse_diagonal_at(node), leaf.points, result);
    });
    return result;
  }

  // Across leaves, too, -S^-1 has the form of a covariance.
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    const auto values_in = [](const Cell& leaf, const Node& node) {
      const SignedCholesky& factor = node.system->factor;
      return LeafValues{leaf.points, factor.solve(node.system->loadings).transpose(),
                        -factor.inverse()};
    };
    std::vector<Matrix> blocks =
        group_covariances(*posterior_, nullptr, Membership(groups, points().size()), values_in);
    for (Matrix& block : blocks) block = -block;
    return blocks;
  }

  // In one visit, since a large tree computes its cells afresh for each.
  Marginals marginals(const Matrix& mix) override {
    Marginals result{Matrix(points().size(), mix.cols()), Vector(points().size())};
    posterior_->visit_leaves([&](const Cell& leaf, const Node& node) {
      Matrix means = product(node.prior->loadings, transposed(node.belief->means));
      add_product(1, node.prior->residual, transposed(solved_at(node)), means);
      put_rows(product(means, mix), leaf.points, result.means);
      const Eigen::ArrayXd noise = take_rows(system().noise, leaf.points);
      put_rows(Vector(noise * (1 - noise * inverse_diagonal_at(node).array())), leaf.points,
               result.variance);
    });
    return result;
  }

  // A covariance or a draw asks for the same points' means and variances in turn.
  Marginals predict(const Points& at) override {
    if (at.size() > kFewPoints) return vecchia::predict(*posterior_, at);
    if (!last_ || !last_->is_at(at)) last_ = {at, vecchia::predict(*posterior_, at)};
    return last_->marginals;
  }
  Matrix predict_means(const Points& at) override {
    return at.size() > kFewPoints ? vecchia::predict_means(*posterior_, at) : predict(at).means;
  }

 private:
  struct Prediction {
    bool is_at(const Points& other) const {
      return at.site == other.site && at.output == other.output && at.sites == other.sites;
    }

    Points at;
    Marginals marginals;
  };

  Factorization decompose() override {
    last_.reset();
    return posterior_.value().condition(system());
  }
  Resolution resolution() const override { return tree_.value().resolution; }
  std::optional<Matrix> local_covariance(const Points& at, const Vector& variance) override {
    return vecchia::local_covariance(*posterior_, at, variance);
  }

  const Index leaf_size_;
  const double most_kept_;
  std::optional<Tree> tree_;
  std::optional<Posterior> posterior_;
  std::optional<Prediction> last_;
};

// The knots are not known until the tree is grown. These are as many as a rough kernel with little
// noise ends up with in a leaf, which grows with the inputs and the outputs.
double typical_knots(const Workload& workload) {
  const Structure& structure = workload.structure;
  const auto is_input = [&](const Index column) {
    return column != structure.output_column && column != structure.replicate_column;
  };
  const auto n_inputs = static_cast<double>(
      std::count_if(structure.site_columns.begin(), structure.site_columns.end(), is_input));
  return 12 * std::pow(std::clamp(n_inputs, 1.0, 8.0), 1.5) *
         std::sqrt(static_cast<double>(structure.n_outputs));
}

Cost vecchia_cost(const Workload& workload) {
  const auto n = static_cast<double>(workload.points.size());
  const double knots = std::min(n, typical_knots(workload));
  const double leaf = std::min(n, std::max(static_cast<double>(workload.neighbours), 2 * knots));
  const double size = knots + leaf;
  const auto terms = static_cast<double>(workload.structure.terms.size());
  const auto columns = static_cast<double>(workload.n_columns + workload.n_parameters);
  const double for_each_point = size * size / leaf * (6 * size + 4 * kFlopsPerEntry * terms) +
                                columns * (2 * columns + 12 * size);
  const double kept = 6 * sizeof(double) * size * size +
                      std::min(6 * sizeof(double) * size * n, most_kept(workload));
  return {"", n * for_each_point,
          kept + n * (40 + knots + 3 * static_cast<double>(workload.n_columns)) * sizeof(double)};
}

std::unique_ptr<Solver> make_vecchia_solver(const Workload& workload) {
  return std::make_unique<VecchiaSolver>(workload.points, workload.neighbours, most_kept(workload));
}

}  // namespace
}  // namespace vecchia

SolverType vecchia_solver() {
  Abilities abilities;
  abilities.takes_pseudo_observations = true;
  abilities.has_exact_curvature = true;
  abilities.largest_cheap_block = 64;
  return {"vecchia", vecchia::vecchia_cost, vecchia::make_vecchia_solver, abilities};
}

}  // namespace coregp
