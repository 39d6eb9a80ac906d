// Every solver, by the name that R gives it.
#pragma once

#include <array>
#include <memory>

#include "solvers/dense.h"
#include "solvers/kronecker/kronecker.h"
#include "solvers/state_space/state_space.h"
#include "solvers/vecchia/vecchia.h"

namespace coregp {

struct SolverType {
  const char* name;
  bool is_exact;
  Cost (*cost)(const Workload&);
  // Call it only if the cost shows no obstacle.
  std::unique_ptr<Solver> (*make)(const Workload&);
};

inline constexpr std::array kSolverTypes{
    SolverType{"dense", true, dense_cost, make_dense_solver},
    SolverType{"kronecker", true, kronecker_cost, make_kronecker_solver},
    SolverType{"state_space", true, state_space_cost, make_state_space_solver},
    SolverType{"vecchia", false, vecchia_cost, make_vecchia_solver},
};

}  // namespace coregp
