// A tile of pairs of sites, with a layer of values for each pair of outputs p >= p'.
//
// The layers of a covariance are Σ_q B_q[p, p'] k_q. Forming them takes vector arithmetic alone,
// after which each pair of points is one look-up, however many terms there are.
#pragma once

#include <vector>

#include "kernels/pairs.h"
#include "kernels/points.h"
#include "linalg/routines.h"

namespace coregp {

class Layers {
 public:
  // Not so if there are many outputs and few of them at each site: most values would go unused.
  static bool are_worthwhile(const Structure& structure, const Points& left, const Points& right);

  explicit Layers(Index n_outputs);

  double* data() { return values_.data(); }
  // For each output, where in data() its layer with output p starts.
  const Index* starts(const Index p) const { return &starts_[p * n_outputs_]; }

  void set_zero(Index size);
  // Sets the layers to those of the covariance whose terms have the tiles `k`.
  void mix(const std::vector<Matrix>& b, const std::vector<const Tile*>& k);
  // The reverse of mix() for one term. The layers hold a scalar's derivatives with respect to the
  // covariance's. Sets those for k, and adds those for B to its lower triangle.
  void unmix(const Matrix& b, const Tile& k, Tile& by_k, Matrix& by_b);

 private:
  double* layer(const Index p, const Index other) { return data() + starts(p)[other]; }
  // Sets `size` values to the sum of summands_, and empties that.
  void add_up(Index size, double* result);

  Index n_outputs_;
  Matrix values_;
  Indices starts_;
  std::vector<Summand> summands_;
};

}  // namespace coregp
