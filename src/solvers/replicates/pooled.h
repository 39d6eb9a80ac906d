// Any solver, run on the means of replicates. The result is as exact as that solver is.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "solvers/replicates/pools.h"
#include "solvers/solver_type.h"

namespace coregp {

// Each solver's better way to the data: through their pools, if any, or directly.
class Pooling {
 public:
  Pooling(const Workload& workload, std::optional<replicates::Pools> pools)
      : workload_(workload), pools_(std::move(pools)) {}

  Cost cost(const SolverType& type) const;
  // Call it only if cost() shows no obstacle.
  std::unique_ptr<Solver> make(const SolverType& type) const;

 private:
  bool is_better(const SolverType& type) const;
  Cost pooled_cost(const SolverType& type) const;

  const Workload& workload_;
  const std::optional<replicates::Pools> pools_;
};

}  // namespace coregp
