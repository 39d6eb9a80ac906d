// A Kalman filter that takes all the values of a date at once, so that its work is matrix products.
// It follows U, the part of Π that the data so far explain, and so is a block Cholesky
// factorization of S. Data have a row for each of their columns, and a column for each point.
#pragma once

#include <vector>

#include "solvers/solver.h"
#include "solvers/stations/state.h"

namespace coregp::stations {

// What the filter leaves at a date. D is the covariance of its values, given the earlier ones.
struct Update {
  // X D^-1.
  Matrix solve(const Matrix& x) const;

  Matrix whitener;  // with the signs: D^-1 = whitener diag(signs) whitener'
  Vector signs;     // all 1, unless some noise is negative
  Matrix gain;      // (Π - U) H' D^-1
  Matrix innovations;
  // After the update:
  Matrix explained;
  Matrix means;
};

class Filter {
 public:
  // Throws NotPositiveDefinite.
  Filter(const Network& network, const System& system);

  Index n_epochs() const { return length(updates); }
  // The time from the epoch before t, or 0 where either does not exist.
  double step_to(Index t) const;

  // X S^-1 X'.
  Matrix gram(const Matrix& x) const;
  // X S^-1, for X = (V mix)'.
  Matrix solved(const Matrix& mix) const;
  // Takes r from just after epoch t to just before it, and returns that epoch's columns of X S^-1.
  // Rows beyond those of `innovations` have none.
  Matrix step_back(Index t, const Matrix& innovations, Matrix& r) const;

  const Network& network;
  const State state;
  std::vector<Update> updates;
  Factorization factorization;

 private:
  // Turns an epoch's data into innovations, updates the means and adds to X S^-1 X'.
  void step_forward(Index t, Matrix& data, Matrix& means, Matrix& gram) const;
};

// What the later data say of the state, as in the smoother of de Jong (1989): the posterior mean is
// m + r (Π - U), and the data explain a further (Π - U) N (Π - U).
struct Adjoint {
  Adjoint(const Filter& filter, Index n_rows);

  void move_back(double step);

  struct Solved {
    Matrix alpha;         // the epoch's columns of X S^-1
    Matrix inverse;       // its block of S^-1
    Matrix adjoint_gain;  // N gain, with N as it was
  };
  // From just after epoch t to just before it.
  Solved absorb(Index t, const Matrix& innovations);

  const Filter& filter;
  Matrix square;  // N
  Matrix means;   // r
};

void append_rows(const Matrix& more, Matrix& a);

}  // namespace coregp::stations
