#include "solvers/stations/stations.h"

#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "solvers/stations/derivatives.h"
#include "solvers/stations/prediction.h"

namespace coregp {
namespace stations {
namespace {

class StationsSolver final : public Solver {
 public:
  StationsSolver(const Points& points, Network network)
      : Solver(points), network_(std::move(network)) {}

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    return stations::differentiate(*filter_, system(), points(), mix, free);
  }

  Matrix solved(const Matrix& mix) override { return filter_->solved(mix).transpose(); }

  Vector inverse_diagonal() override {
    Vector result(points().size());
    Adjoint adjoint(*filter_, 0);
    for (Index t = filter_->n_epochs() - 1; t >= 0; --t) {
      adjoint.move_back(filter_->step_to(t + 1));
      const Vector own = adjoint.absorb(t, Matrix()).inverse.diagonal();
      put_rows(own, network_.epochs[t].points.row, result);
    }
    return result;
  }

  // A row of S^-1 is the solution for a unit vector, so the adjoint carries one row of r for each
  // point, from its own epoch back to the first of its group.
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    const Membership membership(groups, points().size());
    std::vector<Matrix> blocks = membership.zero_blocks();
    Indices n_left = membership.sizes;
    Indices open;
    Adjoint adjoint(*filter_, 0);
    for (Index t = filter_->n_epochs() - 1; t >= 0; --t) {
      const Epoch& epoch = network_.epochs[t];
      const Indices& own = epoch.points.row;
      adjoint.move_back(filter_->step_to(t + 1));
      Adjoint::Solved solved = adjoint.absorb(t, Matrix());
      Matrix fresh = -solved.adjoint_gain.transpose();
      filter_->state.add_observed(solved.inverse, epoch, fresh);
      append_rows(fresh, adjoint.means);
      append_rows(solved.inverse, solved.alpha);
      open.insert(open.end(), own.begin(), own.end());
      for (Index j = 0; j < length(own); ++j) {
        const Index g = membership.group[own[j]];
        if (g < 0) continue;
        --n_left[g];
        for (Index i = 0; i < length(open); ++i) {
          if (membership.group[open[i]] != g) continue;
          const Index a = membership.place[open[i]];
          const Index b = membership.place[own[j]];
          blocks[g](a, b) = blocks[g](b, a) = solved.alpha(i, j);
        }
      }
      Indices kept;
      for (Index i = 0; i < length(open); ++i) {
        const Index g = membership.group[open[i]];
        if (g < 0 || n_left[g] == 0) continue;
        open[kept.size()] = open[i];
        kept.push_back(i);
      }
      open.resize(kept.size());
      adjoint.means = take_rows(adjoint.means, kept);
    }
    return blocks;
  }

  Marginals predict(const Points& at) override {
    return stations::predict(*filter_, system().covariance, at);
  }

  Matrix covariance(const Points& at) override {
    return posterior_covariance(*filter_, system().covariance, at);
  }

 private:
  Factorization decompose() override { return filter_.emplace(network_, system()).factorization; }

  const Network network_;
  std::optional<Filter> filter_;
};

Cost cost_on(const Network& network, const Workload& workload) {
  constexpr double kFlopsPerEpoch = 1e6;
  double d = 0;  // the entries of the state
  double moves = 0;
  for (Index k = 0; k < length(network.series); ++k) {
    const Index slots = TimeKernel::typical_slots(network.separation.parts[k].time);
    d += flops_of(slots, network.series[k].points.size(), 1);
    moves += 8 * flops_of(slots, slots, network.series[k].points.size());
  }
  const auto c = static_cast<double>(workload.n_columns);
  const double m = static_cast<double>(workload.n_parameters) + c;
  const double per_pair =
      3 * kFlopsPerEntry * static_cast<double>(network.separation.instant.origins.size());
  Cost cost;
  for (const Epoch& epoch : network.epochs) {
    const auto n = static_cast<double>(epoch.points.size());
    cost.flops += kFlopsPerEpoch + d * moves + d * d * (200 + 4 * n + 2 * c) +
                  n * n * (4 * n + 6 * d + per_pair) + n * m * (200 + 4 * d + 2 * n + 2 * m);
    cost.bytes += 8 * ((d + n) * (d + c) + n * (n + 3 * m + 20));
  }
  return cost;
}

// With whichever input is the cheapest to take as time.
struct Plan {
  explicit Plan(const Workload& workload) {
    const Structure& structure = workload.structure;
    Indices inputs;
    for (const Index column : structure.site_columns) {
      if (column != structure.replicate_column) inputs.push_back(column);
    }
    cost.obstacle = "the kernel has fewer than two inputs";
    for (Index k = 0; k < length(inputs) && length(inputs) > 1; ++k) {
      Separation separation(structure, inputs[k]);
      if (!separation.obstacle.empty()) {
        if (!network) cost.obstacle = separation.obstacle;
        continue;
      }
      Network candidate(std::move(separation), workload.points);
      const Cost own = cost_on(candidate, workload);
      if (network && own.flops >= cost.flops) continue;
      cost = own;
      network = std::move(candidate);
    }
  }

  Cost cost;
  std::optional<Network> network;
};

Cost stations_cost(const Workload& workload) { return Plan(workload).cost; }

std::unique_ptr<Solver> make_stations_solver(const Workload& workload) {
  return std::make_unique<StationsSolver>(workload.points, Plan(workload).network.value());
}

}  // namespace
}  // namespace stations

SolverType stations_solver() {
  return {"stations", stations::stations_cost, stations::make_stations_solver,
          Abilities::complete(64)};
}

}  // namespace coregp
