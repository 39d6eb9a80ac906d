// The Markov forms of a model's terms, put together along one input.
#pragma once

#include <string>
#include <vector>

#include "kernels/markov.h"
#include "kernels/structure.h"
#include "solvers/state_space/recursion.h"

namespace coregp::state_space {

// A Markov process for each output, with the covariance B_term between them.
struct Component : MarkovComponent {
  Index term;
};

struct Form {
  explicit Form(const Structure& structure);

  Index n_slots() const;

  std::string obstacle;  // why the kernel has no such form; empty if it has
  std::vector<Component> components;
  Index time_column = -1;
  Index delays = -1;  // the index of the first output's delay

 private:
  void use_column(Index column);
  void use_delay(const KernelSpec& delay, const Structure& structure);
  void check_delays();
};

// A form at parameter values, laid out for the recursions.
class Dynamics {
 public:
  Dynamics(const Form& form, const Covariance& covariance);

  Chain chain() const;
  Index size() const { return b_.cols(); }
  const Block& block(const Index k) const { return blocks_[k]; }
  // The product of a component's variances.
  double variance(const Index k) const { return variances_[k]; }

  // From the adjoint's sums, as described in Adjoints.
  CovarianceGradient gradient(const Matrix& by_b, const Vector& by_blocks) const;

 private:
  const Form& form_;
  const Covariance& covariance_;
  std::vector<Block> blocks_;
  std::vector<double> variances_;
  Matrix b_;
  Matrix masks_;
};

}  // namespace coregp::state_space
