// What a solver declares about itself. R knows nothing else of it.
#pragma once

#include <limits>
#include <memory>
#include <string>

#include "solvers/solver.h"

namespace coregp {

// What a solver is asked for, whatever the kernel and the points.
struct Demands {
  Index n_columns;  // of V
  Index n_parameters;
  bool has_uneven_noise;  // whether it differs among the values of an output
  bool has_pseudo_observations;
  Index neighbours;  // how many observations an approximate solver may treat exactly together
  double memory_limit = 0;  // in bytes, for a solver that can trade memory for time
  bool has_noise_free_output = false;
};

// What the choice of a solver depends on.
struct Workload : Demands {
  // The same demands for another kernel or other points, which must outlive the result.
  Workload on(const Structure& other_structure, const Points& other_points) const {
    return {*this, other_structure, other_points};
  }

  const Structure& structure;
  const Points& points;
};

// One evaluation with its gradient and curvature, by a rough count of the work.
struct Cost {
  std::string obstacle;  // why the solver does not apply; empty if it does
  double flops = 0;      // or whatever else takes as long as that many flops of a matrix product
  double bytes = 0;
};

// The defaults claim nothing, and are always safe.
struct Abilities {
  static constexpr Index kAnySize = std::numeric_limits<int>::max();

  // Those of an exact solver that can do all that the dense one can.
  static Abilities complete(const Index largest_cheap_block) {
    Abilities abilities;
    abilities.is_exact = true;
    abilities.takes_pseudo_observations = true;
    abilities.has_exact_curvature = true;
    abilities.largest_cheap_block = largest_cheap_block;
    abilities.has_consistent_covariance = true;
    return abilities;
  }

  // A solver that is not exact is an ApproximateSolver.
  bool is_exact = false;
  // Whether it is approximate, but refines cheaply until its errors are negligible.
  bool is_nearly_exact = false;
  // Whether it takes only one term beside a nugget.
  bool needs_one_term = false;
  // Whether each point's noise may be very large or negative.
  bool takes_pseudo_observations = false;
  // Whether its Curvature is the average information itself, and so can give standard errors.
  bool has_exact_curvature = false;
  // The largest groups that are quicker to leave out by inverse_blocks() than by a new fit.
  Index largest_cheap_block = 0;
  // Whether the covariance of two new points is the same whatever others are asked for with them.
  bool has_consistent_covariance = false;
};

struct SolverType {
  const char* name;
  Cost (*estimate)(const Workload&);
  // Call it only if cost() shows no obstacle.
  std::unique_ptr<Solver> (*make)(const Workload&);
  Abilities abilities;

  // The solver's own estimate, and any obstacle that follows from its abilities.
  Cost cost(const Workload& workload) const {
    Cost result = estimate(workload);
    if (workload.has_pseudo_observations && !abilities.takes_pseudo_observations) {
      result.obstacle = "it needs Gaussian, uncensored outputs";
    }
    return result;
  }
};

}  // namespace coregp
