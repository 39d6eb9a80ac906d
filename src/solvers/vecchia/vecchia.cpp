#include "solvers/vecchia/vecchia.h"

#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "solvers/approximate_solver.h"
#include "solvers/vecchia/sample.h"
#include "solvers/vecchia/sequential.h"

namespace coregp {
namespace vecchia {
namespace {

// A prediction is made once, not at every step of a fit, so it can afford more neighbours.
constexpr Index kPredictionFactor = 3;

// S^-1 is taken to be Z' Z, where Z stacks the members' rows of every block's L^-1.
class VecchiaSolver final : public ApproximateSolver {
 public:
  explicit VecchiaSolver(const Workload& workload)
      : ApproximateSolver(workload.points),
        n_outputs_(workload.structure.n_outputs),
        count_(workload.neighbours) {}

  void adapt(const Covariance& covariance, const Index neighbours) override {
    neighbours_.reset();
    geometry_.emplace(covariance, points());
    neighbours_.emplace(*geometry_, points(), n_outputs_);
    count_ = neighbours;
    blocks_.clear();
    blocks_ = make_blocks(*neighbours_, count_);
    sample_.reset();
  }

  double drift(const Covariance& covariance) const override {
    return Geometry(covariance, points()).distance_from(*geometry_);
  }

  void set_effort(const Effort effort) override {
    effort_ = effort;
    if (effort == Effort::full) expected_.reset();
    gradient_.reset();
  }

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    Request request{mix, free};
    if (!gradient_ || !is_as_expected(mix)) sum_blocks(&request);
    if (effort_ != Effort::full) expected_ = std::move(request);
    return *std::exchange(gradient_, std::nullopt);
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

  // The correlations of the draws, with the variances of predict().
  Matrix covariance(const Points& at) override {
    const NormalSource identity = [](MatrixView z) { z.setIdentity(); };
    const Matrix joint = square(draw(at, at.size(), identity));
    const Vector scale = clamp_rounding(predict(at).variance, system(), at)
                             .cwiseQuotient(joint.diagonal())
                             .cwiseSqrt();
    return scale.asDiagonal() * joint * scale.asDiagonal();
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) override {
    const Sequential::Training training{system(), points(), *geometry_, *neighbours_, count_};
    return draw_with_jitter(at, count, normal, [&](const Vector& jitter, const Matrix& draws) {
      return Sequential(training, at, jitter).colour(draws);
    });
  }

 private:
  // The arguments of differentiate().
  struct Request {
    Matrix mix;
    FreeParameters free;
  };

  Factorization decompose() override {
    if (!neighbours_) adapt(system().covariance, count_);
    if (!sample_) sample_.emplace(blocks_, *neighbours_, points(), system());
    Factorization result = sum_blocks(expected_ ? &*expected_ : nullptr);
    gram_ = result.gram;
    return result;
  }

  // Whether the trend has moved by less than a standard error, which the gradient barely notices.
  bool is_as_expected(const Matrix& mix) const {
    const Matrix change = mix - expected_->mix;
    return change.cwiseProduct(product(gram_, change)).sum() < 1;
  }

  // One pass over the blocks. Given a request, it also sets the gradient.
  Factorization sum_blocks(const Request* request) {
    gradient_.reset();
    Factorization total{0, Matrix::Zero(n_columns(), n_columns())};
    std::optional<Gradient> gradient;
    if (request != nullptr) {
      const Index m = request->free.count;
      gradient = Gradient{CovarianceGradient(system().covariance),
                          Vector::Zero(points().size()),
                          {Matrix::Zero(m, m), Matrix::Zero(m, n_columns())}};
    }
    const bool is_sampling = effort_ == Effort::sampling;
    const auto block_at = [&](const Index i) { return is_sampling ? sample_->blocks[i] : i; };
    const auto compute = [&](const Index i) {
      return share_of(block_at(i), is_sampling ? sample_->weights[i] : 1, request);
    };
    const Index count = is_sampling ? length(sample_->blocks) : length(blocks_);
    map_in_order(count, compute, [&](const Index i, const Share& share) {
      total.log_determinant += share.value.log_determinant;
      total.gram += share.value.gram;
      if (!gradient) return;
      const Gradient& part = *share.gradient;
      gradient->covariance += part.covariance;
      for (Index a = 0; a < part.noise.size(); ++a) {
        gradient->noise[point(block_at(i), a)] += part.noise[a];
      }
      if (part.curvature.information.size() > 0) {
        gradient->curvature.information += part.curvature.information;
      }
    });
    gradient_ = std::move(gradient);
    return total;
  }

  struct Share {
    Factorization value;
    std::optional<Gradient> gradient;
  };

  Share share_of(const Index k, const double weight, const Request* request) const {
    const Local block = local(k);
    const Positions& members = blocks_[k].members;
    Share share{block.conditionals(members, weight), std::nullopt};
    if (request == nullptr) return share;
    share.gradient = block.gradient(members, request->mix, weight);
    const Index m = request->free.count;
    if (m == 0) return share;
    Matrix& information = share.gradient->curvature.information;
    for (const Sample::Probe& probe : sample_->probes(k)) {
      if (information.size() == 0) information.setZero(m, m);
      information += probe.weight * block.information(probe.member, request->free);
    }
    return share;
  }

  template <typename Consume>
  void for_each_rows(const Consume& consume) const {
    map_in_order(
        length(blocks_), [&](const Index k) { return local(k).rows(blocks_[k].members); }, consume);
  }

  Local local(const Index k) const { return {system(), points(), blocks_[k].points}; }
  Index point(const Index k, const Index a) const { return blocks_[k].points[a]; }
  Index n_columns() const { return system().n_columns(); }

  const Index n_outputs_;
  Index count_;
  std::optional<Geometry> geometry_;
  std::optional<Neighbours> neighbours_;
  std::vector<Block> blocks_;
  std::optional<Sample> sample_;
  Effort effort_ = Effort::full;
  Matrix gram_;
  std::optional<Request> expected_;
  std::optional<Gradient> gradient_;  // of the last system, until it is asked for
};

Cost vecchia_cost(const Workload& workload) {
  const auto n = static_cast<double>(workload.points.size());
  const double m = std::min(n, static_cast<double>(workload.neighbours));
  const double block = std::min(n, 6 * m);
  return {"", n * m * m * (4 * kFlopsPerEntry + 4 * m),
          8 * (n * (40 + m + 3 * static_cast<double>(workload.n_columns)) + 4 * block * block)};
}

std::unique_ptr<Solver> make_vecchia_solver(const Workload& workload) {
  return std::make_unique<VecchiaSolver>(workload);
}

}  // namespace
}  // namespace vecchia

SolverType vecchia_solver() {
  Abilities abilities;
  abilities.draws_in_linear_time = true;
  return {"vecchia", vecchia::vecchia_cost, vecchia::make_vecchia_solver, abilities};
}

}  // namespace coregp
