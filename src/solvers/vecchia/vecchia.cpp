#include "solvers/vecchia/vecchia.h"

#include <cmath>
#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "solvers/vecchia/sequential.h"

namespace coregp {
namespace vecchia {
namespace {

// A prediction is made once, not at every step of a fit, so it can afford more neighbours.
constexpr Index kPredictionFactor = 3;

// S^-1 is taken to be Z' Z, where Z stacks the members' rows of every block's L^-1.
class VecchiaSolver final : public Solver {
 public:
  explicit VecchiaSolver(const Workload& workload)
      : Solver(workload.points),
        n_outputs_(workload.structure.n_outputs),
        count_(workload.neighbours) {}

  void adapt(const Covariance& covariance, const Index neighbours) override {
    neighbours_.reset();
    geometry_.emplace(covariance, points());
    neighbours_.emplace(*geometry_, points(), n_outputs_);
    count_ = neighbours;
    blocks_.clear();
    blocks_ = make_blocks(*neighbours_, count_);
    choose_sample();
  }

  double drift(const Covariance& covariance) const override {
    return Geometry(covariance, points()).distance_from(*geometry_);
  }

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    Gradient total{CovarianceGradient(system().covariance),
                   Vector::Zero(points().size()),
                   {Matrix::Zero(free.count, free.count), Matrix::Zero(free.count, n_columns())}};
    const auto compute = [&](const Index k) {
      const Local block = local(k);
      Gradient part = block.gradient(blocks_[k].members, mix);
      for (const std::int32_t member : blocks_[k].members) {
        const double weight = sample_weight_[blocks_[k].positions[member]];
        if (free.count == 0 || weight == 0) continue;
        Matrix& information = part.curvature.information;
        if (information.size() == 0) information.setZero(free.count, free.count);
        information += weight * block.information(member, free);
      }
      return part;
    };
    map_in_order(length(blocks_), compute, [&](const Index k, const Gradient& part) {
      total.covariance += part.covariance;
      for (Index a = 0; a < part.noise.size(); ++a) total.noise[point(k, a)] += part.noise[a];
      if (part.curvature.information.size() > 0) {
        total.curvature.information += part.curvature.information;
      }
    });
    return total;
  }

  Matrix solved() override {
    Matrix result = Matrix::Zero(points().size(), n_columns());
    const auto compute = [&](const Index k) {
      const Local block = local(k);
      const Matrix z = block.rows(blocks_[k].members);
      return product(transposed(z), product(z, block.points.sorted(system().columns)));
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
      const Local near(system(), points(), neighbours_->order(),
                       neighbours_->of_point(&coordinates(0, at.site[i]), at.output[i],
                                             kPredictionFactor * count_));
      Matrix cross(near.points.size(), 1);
      fill_covariance(system().covariance, near.points, at.subset({i}), Part::whole, cross);
      Matrix rows(1 + n_columns(), cross.rows());
      rows << cross.transpose(), near.points.sorted(system().columns).transpose();
      solve_right(transposed(near.factor), rows);
      result.variance[i] -= rows.row(0).squaredNorm();
      for (Index c = 0; c < n_columns(); ++c) result.means(i, c) = rows.row(0).dot(rows.row(1 + c));
    });
    return result;
  }

  // The correlations of the draws, with the variances of predict().
  Matrix covariance(const Points& at) override {
    const NormalSource identity = [](MatrixView z) { z.setIdentity(); };
    const Matrix joint = square(draw(at, at.size(), identity));
    const Vector scale =
        predict(at).variance.cwiseMax(0).cwiseQuotient(joint.diagonal()).cwiseSqrt();
    return scale.asDiagonal() * joint * scale.asDiagonal();
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) override {
    const Sequential::Training training{system(), points(), *geometry_, *neighbours_, count_};
    return draw_with_jitter(at, count, normal, [&](const Vector& jitter, const Matrix& draws) {
      return Sequential(training, at, jitter).colour(draws);
    });
  }

 private:
  Factorization decompose() override {
    if (!neighbours_) adapt(system().covariance, count_);
    const auto compute = [&](const Index k) {
      const Local block = local(k);
      const Matrix whitened = block.whitened();
      const Positions& members = blocks_[k].members;
      Matrix errors(n_columns(), length(members));
      double log_determinant = 0;
      for (Index i = 0; i < length(members); ++i) {
        errors.col(i) = whitened.col(members[i]);
        log_determinant += 2 * std::log(block.factor(members[i], members[i]));
      }
      return Factorization{log_determinant, square(errors)};
    };
    Factorization total{0, Matrix::Zero(n_columns(), n_columns())};
    map_in_order(length(blocks_), compute, [&](Index, const Factorization& part) {
      total.log_determinant += part.log_determinant;
      total.gram += part.gram;
    });
    return total;
  }

  // The information is estimated from a sample of each output's conditionals. It is densest early
  // in the order, where the few coarse points tell about the long ranges.
  void choose_sample() {
    const Index per_e_fold = n_outputs_ <= 4 ? 30 : 12;
    sample_weight_.assign(points().size(), 0);
    Indices seen(n_outputs_, 0);
    Indices next(n_outputs_, 0);
    Indices sampled(n_outputs_, 0);
    for (Index position = 0; position < points().size(); ++position) {
      const Index p = points().output[neighbours_->order()[position]];
      if (seen[p]++ == next[p]) {
        next[p] += 1 + next[p] / per_e_fold;
        sampled[p] = position;
      }
      ++sample_weight_[sampled[p]];
    }
  }

  template <typename Consume>
  void for_each_rows(const Consume& consume) const {
    map_in_order(
        length(blocks_), [&](const Index k) { return local(k).rows(blocks_[k].members); }, consume);
  }

  Local local(const Index k) const {
    return {system(), points(), neighbours_->order(), blocks_[k].positions};
  }
  Index point(const Index k, const Index a) const {
    return neighbours_->order()[blocks_[k].positions[a]];
  }
  Index n_columns() const { return system().columns.cols(); }

  const Index n_outputs_;
  Index count_;
  std::optional<Geometry> geometry_;
  std::optional<Neighbours> neighbours_;
  std::vector<Block> blocks_;
  std::vector<float> sample_weight_;  // for each position
};

}  // namespace
}  // namespace vecchia

Cost vecchia_cost(const Workload& workload) {
  const auto n = static_cast<double>(workload.points.size());
  const double m = std::min(n, static_cast<double>(workload.neighbours));
  const double block = std::min(n, 6 * m);
  return {workload.has_sites ? "it needs Gaussian, uncensored outputs" : "",
          n * m * m * (4 * kFlopsPerEntry + 4 * m),
          8 * (n * (40 + m + 3 * static_cast<double>(workload.n_columns)) + 4 * block * block)};
}

std::unique_ptr<Solver> make_vecchia_solver(const Workload& workload) {
  return std::make_unique<vecchia::VecchiaSolver>(workload);
}

}  // namespace coregp
