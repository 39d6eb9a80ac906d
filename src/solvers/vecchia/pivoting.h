// The greedy choice of knots: a pivoted Cholesky factorization that stops once the rows on one side
// of a divide tell next to nothing more about those on the other.
#pragma once

#include <vector>

#include "solvers/vecchia/sample.h"

namespace coregp::vecchia {

// What the knots so far leave of one component's covariance among some rows.
struct Residual {
  Index first;     // the rows that may become knots are a run from here
  Index divide;    // the first row on the second side
  Matrix columns;  // between all the rows and those
  Vector variance;
  Vector knot_noise;  // the variance that each row would gain as a knot
};

struct Stop {
  // The dependence that may remain across the divide for each knot, as a sum of squared
  // correlations, once there are `most` knots. The cost of one more grows as the square of their
  // number, and so does what it must be worth.
  double tolerance;
  Indices n_earlier;  // for each component, the knots that count as chosen already
  Index most;
};

// For each component, the chosen rows, counted from `first`, in increasing order. The last rows of
// each residual are the `sample`, at which the components' sum is observed. Any before are knots.
std::vector<Indices> choose_pivots(std::vector<Residual> residuals, const Sample& sample,
                                   const Stop& stop);

}  // namespace coregp::vecchia
