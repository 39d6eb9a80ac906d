#include "solvers/replicates/pooled.h"

#include <algorithm>
#include <map>
#include <utility>

#include "solvers/replicates/derivatives.h"
#include "solvers/replicates/joins.h"

namespace coregp {
namespace replicates {
namespace {

// The blocks of a solver's inverse for sets of points that may overlap. It takes them in rounds,
// within which they do not.
std::map<Indices, Matrix> overlapping_blocks(Solver& solver, const std::vector<Indices>& sets) {
  std::map<Indices, Matrix> blocks;
  std::vector<std::vector<Indices>> rounds;
  Indices next_round(solver.points().size(), 0);
  for (const Indices& set : sets) {
    if (!blocks.try_emplace(set).second || set.empty()) continue;
    Index round = 0;
    for (const Index k : set) round = std::max(round, next_round[k]);
    for (const Index k : set) next_round[k] = round + 1;
    if (round == length(rounds)) rounds.emplace_back();
    rounds[round].push_back(set);
  }
  for (const std::vector<Indices>& round : rounds) {
    std::vector<Matrix> own = solver.inverse_blocks(round);
    for (Index g = 0; g < length(round); ++g) blocks[round[g]] = std::move(own[g]);
  }
  return blocks;
}

Workload workload_of(const Workload& whole, const Pools& pools) {
  Workload pooled = whole.on(whole.structure, pools.points);
  pooled.has_uneven_noise |= !pools.is_balanced();
  return pooled;
}

// contrasts.h has the notation.
class PooledSolver final : public Solver {
 public:
  PooledSolver(const SolverType& type, const Workload& workload, Pools pools)
      : Solver(workload.points),
        pools_(std::move(pools)),
        inner_(type.make(workload_of(workload, pools_))) {}

  Solver& innermost() override { return *inner_; }

  Vector innermost_noise(const Vector& noise) const override {
    Vector precision = Vector::Zero(pools_.points.size());
    for (Index i = 0; i < noise.size(); ++i) precision[pools_.mean_of[i]] += 1 / noise[i];
    return precision.cwiseInverse();
  }

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    return replicates::differentiate(*contrasts_, *inner_, mix, free);
  }

  Matrix solved(const Matrix& mix) override {
    return weight().asDiagonal() * spread(inner_->solved(mix)) + contrasts_->solved(mix);
  }

  Vector inverse_diagonal() override {
    Vector result = weight().cwiseAbs2().cwiseProduct(spread(inner_->inverse_diagonal()));
    for (Index i = 0; i < result.size(); ++i) result[i] += contrasts_->inverse(i, i);
    return result;
  }

  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    std::vector<Indices> sets = groups;
    for (Indices& set : sets) {
      for (Index& i : set) i = pools_.mean_of[i];
      std::sort(set.begin(), set.end());
      set.erase(std::unique(set.begin(), set.end()), set.end());
    }
    const std::map<Indices, Matrix> of_means = overlapping_blocks(*inner_, sets);
    Indices place(pools_.points.size());
    std::vector<Matrix> blocks;
    for (Index g = 0; g < length(groups); ++g) {
      for (Index a = 0; a < length(sets[g]); ++a) place[sets[g][a]] = a;
      const Matrix& inverse = of_means.at(sets[g]);
      Matrix& block = blocks.emplace_back(length(groups[g]), length(groups[g]));
      for (Index b = 0; b < block.cols(); ++b) {
        for (Index a = 0; a < block.rows(); ++a) {
          const Index i = groups[g][a];
          const Index j = groups[g][b];
          const double between = inverse(place[pools_.mean_of[i]], place[pools_.mean_of[j]]);
          block(a, b) = weight()[i] * weight()[j] * between + contrasts_->inverse(i, j);
        }
      }
    }
    return blocks;
  }

  // A sample's nugget departs from its pool's by its deviation less its noise.
  Marginals marginals(const Matrix& mix) override {
    const Marginals of_means = inner_->marginals(mix);
    Marginals result{spread(of_means.means), spread(of_means.variance)};
    if (!pools_.nugget) return result;
    const Vector& noise = system().noise;
    result.means += contrasts_->deviations().times(mix);
    result.means -= noise.asDiagonal() * contrasts_->solved(mix);
    for (Index i = 0; i < noise.size(); ++i) {
      result.variance[i] += noise[i] * (1 - weight()[i] - noise[i] * contrasts_->inverse(i, i));
    }
    return result;
  }

  Marginals predict(const Points& at) override {
    const Joins joins(*contrasts_, points(), at);
    if (joins.by_pool.empty()) return inner_->predict(at);
    const Marginals sorted = inner_->predict(joins.points);
    Marginals result{joins.points.unsorted(sorted.means), joins.points.unsorted(sorted.variance)};
    for (const auto& [pool, group] : joins.by_pool) {
      for (const Index i : group) {
        result.means.row(i) += joins.mean(i);
        result.variance[i] += joins.covariance(i, i);
      }
    }
    return result;
  }

  Matrix predict_means(const Points& at) override {
    const bool joins_none = Joins(*contrasts_, points(), at).by_pool.empty();
    return joins_none ? inner_->predict_means(at) : predict(at).means;
  }

  Matrix covariance(const Points& at) override {
    return covariance_from([this](const Points& own) { return inner_->covariance(own); }, at);
  }

  Matrix covariance_within(const Points& at, const Indices& labels) override {
    const auto of_means = [&](const Points& own) {
      Indices sorted = labels;
      for (Index i = 0; &own != &at && i < own.size(); ++i) sorted[i] = labels[own.row[i]];
      return inner_->covariance_within(own, sorted);
    };
    return covariance_from(of_means, at);
  }

  CovarianceSource covariances_among(const Points& sample) override {
    return [this, source = inner_->covariances_among(sample)](const Points& at) {
      return covariance_from(source, at);
    };
  }

  std::optional<double> sum_variance(const Points& at, const Vector& weights) override {
    const Joins joins(*contrasts_, points(), at);
    if (joins.by_pool.empty()) return inner_->sum_variance(at, weights);
    std::optional<double> total = inner_->sum_variance(joins.points, joins.points.sorted(weights));
    if (!total) return total;
    for (const auto& [pool, group] : joins.by_pool) {
      const Vector own = take_rows(weights, group);
      *total += own.dot(Vector(product(joins.covariance(group), own)));
    }
    return total;
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) override {
    const Joins joins(*contrasts_, points(), at);
    if (joins.by_pool.empty()) return inner_->draw(at, count, normal);
    Matrix result = joins.points.unsorted(inner_->draw(joins.points, count, normal));
    for (const auto& [pool, group] : joins.by_pool) {
      const Matrix deviations = draw_from(joins.covariance(group), at.subset(group), count, normal);
      put_rows(take_rows(result, group) + deviations, group, result);
    }
    return result;
  }

 private:
  Factorization decompose() override {
    if (!contrasts_) contrasts_.emplace(pools_, system().design);
    const Factorization within = contrasts_->split(system());
    const Factorization between = inner_->factorize(contrasts_->means());
    return {within.log_determinant + between.log_determinant, within.gram + between.gram};
  }

  Matrix covariance_from(const CovarianceSource& of_means, const Points& at) const {
    const Joins joins(*contrasts_, points(), at);
    if (joins.by_pool.empty()) return of_means(at);
    Matrix result =
        joins.points.unsorted(joins.points.unsorted(of_means(joins.points)).transpose());
    for (const auto& [pool, group] : joins.by_pool) {
      for (const Index j : group) {
        for (const Index i : group) result(i, j) += joins.covariance(i, j);
      }
    }
    return result;
  }

  const Vector& weight() const { return contrasts_->weight(); }
  // From a row for each mean to one for each point.
  Matrix spread(const ConstMatrixView& rows) const { return take_rows(rows, pools_.mean_of); }

  const Pools pools_;
  std::optional<Contrasts> contrasts_;
  const std::unique_ptr<Solver> inner_;
};

}  // namespace
}  // namespace replicates

Cost Pooling::cost(const SolverType& type) const {
  return is_better(type) ? pooled_cost(type) : type.cost(workload_);
}

std::unique_ptr<Solver> Pooling::make(const SolverType& type) const {
  if (!is_better(type)) return type.make(workload_);
  return std::make_unique<replicates::PooledSolver>(type, workload_, pools_.value());
}

// An approximation is also more accurate on the means.
bool Pooling::is_better(const SolverType& type) const {
  if (!pools_) return false;
  const Cost pooled = pooled_cost(type);
  const Cost direct = type.cost(workload_);
  return pooled.obstacle.empty() &&
         (!direct.obstacle.empty() || !type.abilities.is_exact || pooled.flops < direct.flops);
}

Cost Pooling::pooled_cost(const SolverType& type) const {
  constexpr Index kFlopsPerValue = 200;
  const replicates::Pools& pools = pools_.value();
  const Index n = workload_.points.size();
  const Index m = workload_.n_parameters;
  Cost cost = type.cost(replicates::workload_of(workload_, pools));
  cost.flops += flops_of(n, kFlopsPerValue, 1);
  Index widest = 0;
  for (const replicates::Pattern& pattern : pools.patterns) {
    const Index size = pattern.n_outputs();
    cost.flops += flops_of(size * size, m, 2 * m + 4 * size);
    widest = std::max(widest, size);
  }
  cost.bytes += 8 * (flops_of(n, 12, 1) + flops_of(widest * widest, m, 4));
  return cost;
}

}  // namespace coregp
