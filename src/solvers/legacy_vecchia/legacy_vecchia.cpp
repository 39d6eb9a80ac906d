#include "solvers/legacy_vecchia/legacy_vecchia.h"

#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "solvers/legacy_vecchia/local.h"
#include "solvers/vecchia/joint_solver.h"

namespace coregp {
namespace legacy_vecchia {
namespace {

// A prediction is made once, not at every step of a fit, so it can afford more neighbours.
constexpr Index kPredictionFactor = 3;

// S^-1 is taken to be Z' Z, where Z stacks the members' rows of every block's L^-1.
class LegacySolver final : public vecchia::JointSolver {
 public:
  explicit LegacySolver(const Workload& workload)
      : JointSolver(workload.points), count_(workload.neighbours) {}

  void adapt(const Covariance& covariance, const Vector& /*noise*/, int /*level*/) override {
    neighbours_.reset();
    geometry_.emplace(covariance, points());
    neighbours_.emplace(*geometry_, points(), covariance.structure->n_outputs);
    blocks_ = make_blocks(*neighbours_, count_);
  }

  // Nothing is fitted with it any more.
  bool has_levels() const override { return false; }
  std::unique_ptr<Solver> for_points(const Points& /*points*/) const override { return nullptr; }
  double flops() const override { return 0; }
  Points check_points() const override { return {}; }

  // One member of each block stands for the others in the information, which only steers.
  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    const Index m = free.count;
    Gradient total{CovarianceGradient(system().covariance),
                   Vector::Zero(points().size()),
                   {Matrix::Zero(m, m), Matrix::Zero(m, n_columns())}};
    const auto compute = [&](const Index k) {
      const Local block = local(k);
      const Positions& members = blocks_[k].members;
      Gradient part = block.gradient(members, mix);
      if (m > 0)
        part.curvature.information =
            length(members) * block.information(members[members.size() / 2], free);
      return part;
    };
    map_in_order(length(blocks_), compute, [&](const Index k, const Gradient& part) {
      total.covariance += part.covariance;
      total.curvature.information += part.curvature.information;
      for (Index a = 0; a < part.noise.size(); ++a) total.noise[point(k, a)] += part.noise[a];
    });
    return total;
  }

  Matrix solved(const Matrix& mix) override {
    Matrix result = Matrix::Zero(points().size(), mix.cols());
    const auto compute = [&](const Index k) {
      const Local block = local(k);
      const Positions& members = blocks_[k].members;
      return product(
          transposed(block.rows(members)),
          product(take_rows(block.whitened, Indices(members.begin(), members.end())), mix));
    };
    map_in_order(length(blocks_), compute, [&](const Index k, const Matrix& part) {
      for (Index a = 0; a < part.rows(); ++a) result.row(point(k, a)) += part.row(a);
    });
    return result;
  }

  Vector inverse_diagonal() override {
    Vector result = Vector::Zero(points().size());
    for_each_rows([&](const Index k, const Matrix& z) {
      for (Index a = 0; a < z.cols(); ++a) result[point(k, a)] += z.col(a).squaredNorm();
    });
    return result;
  }

  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    const Membership membership(groups, points().size());
    std::vector<Matrix> result = membership.zero_blocks();
    std::vector<std::pair<Index, Index>> present;  // group, and index in the block
    for_each_rows([&](const Index k, const Matrix& z) {
      present.clear();
      for (Index a = 0; a < z.cols(); ++a) {
        if (const Index g = membership.group[point(k, a)]; g >= 0) present.emplace_back(g, a);
      }
      std::sort(present.begin(), present.end());
      for (auto run = present.begin(), end = run; run != present.end(); run = end) {
        while (end != present.end() && end->first == run->first) ++end;
        for (auto a = run; a != end; ++a) {
          for (auto b = run; b != end; ++b) {
            result[run->first](membership.place[point(k, a->second)],
                               membership.place[point(k, b->second)]) +=
                z.col(a->second).dot(z.col(b->second));
          }
        }
      }
    });
    return result;
  }

  // Each point has neighbours of its own, so its prediction does not depend on the others.
  Marginals predict(const Points& at) override {
    Marginals result{Matrix(at.size(), n_columns()), prior_variance(system().covariance, at)};
    const Matrix coordinates = geometry_->coordinates(at);
    parallel_for(at.size(), [&](const Index i, int) {
      const Local near(system(), points(),
                       neighbours_->points_at(neighbours_->of_point(
                           &coordinates(0, at.site[i]), at.output[i], kPredictionFactor * count_)));
      Matrix cross(near.points.size(), 1);
      fill_covariance(system().covariance, near.points, at.subset({i}), Part::whole, cross);
      solve_left(near.factor, cross);
      result.variance[i] -= cross.squaredNorm();
      result.means.row(i) = product(transposed(cross), near.whitened);
    });
    return result;
  }

 private:
  Factorization decompose() override {
    Factorization total{0, Matrix::Zero(n_columns(), n_columns())};
    const auto compute = [&](const Index k) { return local(k).conditionals(blocks_[k].members); };
    map_in_order(length(blocks_), compute, [&](Index, const Factorization& part) {
      total.log_determinant += part.log_determinant;
      total.gram += part.gram;
    });
    return total;
  }

  vecchia::Resolution resolution() const override { return {2, kPredictionFactor * count_}; }

  template <typename Consume>
  void for_each_rows(const Consume& consume) const {
    map_in_order(
        length(blocks_), [&](const Index k) { return local(k).rows(blocks_[k].members); }, consume);
  }

  Local local(const Index k) const { return {system(), points(), blocks_[k].points}; }
  Index point(const Index k, const Index a) const { return blocks_[k].points[a]; }
  Index n_columns() const { return system().n_columns(); }

  const Index count_;
  std::optional<Geometry> geometry_;
  std::optional<Neighbours> neighbours_;
  std::vector<Block> blocks_;
};

}  // namespace
}  // namespace legacy_vecchia

std::unique_ptr<Solver> make_legacy_vecchia_solver(const Workload& workload) {
  return std::make_unique<legacy_vecchia::LegacySolver>(workload);
}

}  // namespace coregp
