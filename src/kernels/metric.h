// How a kernel measures distance, for the solvers that look for neighbours.
#pragma once

#include <algorithm>

#include "linalg/matrix.h"

namespace coregp {

struct Metric {
  explicit Metric(const Index n_columns) : rates(Vector::Constant(n_columns, -1)) {}

  // Notes that a kernel varies along a column, at one over its length scale or else at rate 0.
  void include(const Index column, const double rate) {
    rates[column] = std::max(rates[column], rate);
  }

  // For each column the highest such rate, or -1 if no kernel measures distance along it.
  Vector rates;
  // The column that delays shift, or -1, and the delay of each output.
  Index delayed_column = -1;
  Vector delays;
};

}  // namespace coregp
