// What a solver is conditioned on. Rows follow the order of its points.
#pragma once

#include "kernels/structure.h"

namespace coregp {

// The trend's design X. Each output has coefficients of its own, so X is zero outside one block for
// each output, and only those blocks are stored.
struct Design {
  Matrix values;   // n x (the most coefficients of any output)
  Indices output;  // n
  Indices first;   // P + 1: output p owns the coefficients from first[p] up to first[p + 1]

  Index n_coefficients() const { return first.back(); }
  Index n_coefficients(const Index p) const { return first[p + 1] - first[p]; }

  // total += X, and total += X coefficients.
  void add_to(MatrixView total) const;
  void add_times(const ConstMatrixView& coefficients, MatrixView total) const;
};

// The data V = [response, X] have c columns, and covariance S = K + diag(noise).
struct System {
  Covariance covariance;
  Vector noise;  // negative only for pseudo-observations
  Vector response;
  const Design& design;

  Index n_columns() const { return 1 + design.n_coefficients(); }
  // Some rows of V, written out.
  Matrix rows(const Indices& points) const;
  // V mix.
  Matrix times(const ConstMatrixView& mix) const;
};

// How many columns of n rows to work on at a time, where all c of them could exhaust the memory.
Index columns_at_a_time(Index n);

}  // namespace coregp
