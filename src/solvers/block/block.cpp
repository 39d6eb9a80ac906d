#include "solvers/block/block.h"

#include <algorithm>
#include <utility>

#include "solvers/block/block_system.h"
#include "solvers/crossing_groups.h"

namespace coregp {
namespace block {
namespace {

// Intervals of a grid: the fewest and the most at level 0, and about how many a fit ends with.
constexpr Index kFewestIntervals = 12;
constexpr Index kMostIntervals = 192;
constexpr Index kTypicalIntervals = 48;

Cost cost_of(const Workload& workload, const Split& split, const Blocks& blocks,
             const KnotCount& knots) {
  double entries = 0;
  double cubes = 0;
  double largest = 0;
  for (Index block = 0; block < blocks.count(); ++block) {
    const auto size = static_cast<double>(blocks.size(block));
    entries += size * size;
    cubes += size * size * size;
    largest = std::max(largest, size);
  }
  const auto n = static_cast<double>(workload.points.size());
  const auto terms = static_cast<double>(split.local.origin.size());
  const auto columns = static_cast<double>(workload.n_parameters + 3 * workload.n_columns);
  const double m = knots.size;
  const double for_entry = 2 * columns + kFlopsPerEntry * (terms + knots.width * knots.width / 4);
  const double for_point = columns * (2 * columns + 20 * knots.width) + 100 * kFlopsPerEntry;
  const double doubles =
      entries + (3 + 4 * terms) * largest * largest + 10 * m * m + n * (12 + 3 * knots.width);
  return {"",
          (knots.width > 0 ? 5 : 1) * cubes + entries * for_entry + n * for_point +
              m * m * (7 * m + 3 * columns + 4 * kFlopsPerEntry),
          doubles * sizeof(double)};
}

// A grid is for a curve that subjects share. A long series with some random effects may have detail
// that neither of two coarse grids shows.
bool suits_grid(const Split& split, const Points& points, Levels& levels) {
  return split.has_groups &&
         std::any_of(split.shared.begin(), split.shared.end(), [&](const SharedTerms& part) {
           const Index column = curve_column(part);
           return column >= 0 && length(levels.of(column)) > kFewestIntervals + 1 &&
                  (split.has_own_curves || many_groups_cross(points, split.key.front(), column));
         });
}

// A curve with corners or cycles may need all of its distinct values.
bool is_rough(const Split& split) {
  return std::any_of(split.shared.begin(), split.shared.end(), [](const SharedTerms& part) {
    for (const Term& term : part.structure.terms) {
      for (const MarkovComponent& own : markov_form_of(term.input).components) {
        if (own.period >= 0 || (own.kind == MarkovKind::matern && own.order == 1)) return true;
      }
    }
    return false;
  });
}

struct Plan {
  Indices key;
  Cost cost;
};

Plan cheapest_plan(const Workload& workload, const Index intervals) {
  Plan best{{},
            {"it needs a term that is zero between groups, as `group` and random effects give"}};
  Levels levels(workload.points);
  for (const Indices& key : candidate_keys(workload.structure)) {
    const Split split(workload.structure, key);
    if (intervals != kNoGrid && (is_rough(split) || !suits_grid(split, workload.points, levels))) {
      if (best.key.empty())
        best.cost.obstacle = "it needs subjects that share a smooth curve over many times";
      continue;
    }
    const Cost cost = cost_of(workload, split, Blocks(split, workload.points),
                              count_knots(split, workload.points, levels, intervals));
    if (best.key.empty() || cost.flops < best.cost.flops) best = {key, cost};
  }
  return best;
}

// `Base` is Solver or ApproximateSolver.
template <typename Base>
class Adapter : public Base {
 public:
  Adapter(const Workload& workload, const Index intervals)
      : Base(workload.points),
        blocks_(workload.points,
                Split(workload.structure, cheapest_plan(workload, intervals).key)) {}

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) final {
    return blocks_.differentiate(mix, free);
  }
  Matrix solved(const Matrix& mix) final { return blocks_.solved(mix); }
  Vector inverse_diagonal() final { return blocks_.inverse_diagonal(); }
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) final {
    return blocks_.inverse_blocks(groups);
  }
  Marginals predict(const Points& at) final { return blocks_.predict(at); }
  Matrix covariance(const Points& at) final { return blocks_.covariance(at); }
  Matrix draw(const Points& at, const Index count, const NormalSource& normal) final {
    constexpr Index kLargestBlock = 3000;
    return blocks_.largest_block(at) > kLargestBlock ? Base::draw(at, count, normal)
                                                     : blocks_.draw(at, count, normal);
  }

 protected:
  BlockSystem blocks_;

 private:
  Factorization decompose() final { return blocks_.decompose(this->system()); }
};

class ExactSolver final : public Adapter<Solver> {
 public:
  explicit ExactSolver(const Workload& workload) : Adapter(workload, kNoGrid) {
    blocks_.place_knots(Indices(blocks_.split().shared.size(), kNoGrid));
  }
};

class GridSolver final : public Adapter<ApproximateSolver> {
 public:
  explicit GridSolver(const Workload& workload)
      : Adapter(workload, kTypicalIntervals), workload_(workload) {}

  void adapt(const Covariance& covariance, const Vector& /*noise*/, const int level) override {
    Indices intervals;
    for (const SharedTerms& part : blocks_.split().shared) {
      intervals.push_back(coarsest_grid(part, covariance) << std::clamp(level, 0, 20));
    }
    blocks_.place_knots(intervals);
  }

  bool has_levels() const override { return true; }

  double flops() const override {
    const Knots& knots = blocks_.knots();
    const KnotCount count{static_cast<double>(knots.size()), static_cast<double>(knots.width())};
    return cost_of(workload_, blocks_.split(), blocks_.blocks(), count).flops;
  }

  // Some of the data, of which every other is moved out of its group.
  Points check_points() const override {
    constexpr Index kCount = 256;
    const Index count = std::min(kCount, points().size());
    Matrix x(count, points().sites.cols());
    const Structure& structure = workload_.structure;
    for (Index k = 0; k < count; ++k) {
      const Index i = k * points().size() / count;
      x.row(k) = points().sites.row(points().site[i]);
      if (structure.output_column >= 0) {
        x(k, structure.output_column) = static_cast<double>(points().output[i] + 1);
      }
      if (structure.replicate_column >= 0) x(k, structure.replicate_column) = kNoSample;
      const Indices& key = blocks_.split().key;
      if (k % 2 == 1 && key.size() == 1 && key[0] >= 0) x(k, key[0]) = 0;
    }
    return {x, structure};
  }

  std::unique_ptr<Solver> for_points(const Points& points) const override {
    return std::make_unique<GridSolver>(workload_.on(workload_.structure, points));
  }

  // A few large groups are better thinned than left out.
  Index group_column() const override {
    constexpr Index kManyGroups = 200;
    return blocks_.blocks().count() < kManyGroups ? -1 : blocks_.split().key.front();
  }

 private:
  // The fewest intervals over which each term stays well correlated. Two distances are tried, lest
  // one be a multiple of a period.
  Index coarsest_grid(const SharedTerms& part, const Covariance& covariance) {
    constexpr double kLeastCorrelation = 0.8;
    const Index column = curve_column(part);
    if (column < 0) return kFewestIntervals;
    const std::vector<double>& values = blocks_.levels().of(column);
    Index intervals = kFewestIntervals;
    for (const Term& term : part.structure.terms) {
      for (; intervals < kMostIntervals; intervals *= 2) {
        const double step = (values.back() - values.front()) / static_cast<double>(intervals);
        Matrix x = points().sites.topRows(1).replicate(3, 1);
        x(1, column) += 0.382 * step;
        x(2, column) += step;
        Matrix k(3, 3);
        fill_kernel(term.input, covariance.parameters, {x, x, Part::whole}, k);
        if (k.col(0).minCoeff() >= kLeastCorrelation * k(0, 0)) break;
      }
    }
    return intervals;
  }

  const Workload workload_;
};

template <Index Intervals>
Cost estimate(const Workload& workload) {
  return cheapest_plan(workload, Intervals).cost;
}

template <typename Type>
std::unique_ptr<Solver> make(const Workload& workload) {
  return std::make_unique<Type>(workload);
}

constexpr Index kLargestCheapBlock = 1000;

}  // namespace
}  // namespace block

SolverType block_solver() {
  return {"block", block::estimate<block::kNoGrid>, block::make<block::ExactSolver>,
          Abilities::complete(block::kLargestCheapBlock)};
}

SolverType block_grid_solver() {
  Abilities abilities = Abilities::complete(block::kLargestCheapBlock);
  abilities.is_exact = false;
  abilities.is_nearly_exact = true;
  return {"block_grid", block::estimate<block::kTypicalIntervals>, block::make<block::GridSolver>,
          abilities};
}

}  // namespace coregp
