// A kernel of one input, recognized as a sum of Markov components.
#pragma once

#include <string>
#include <vector>

#include "kernels/structure.h"
#include "solvers/state_space/recursion.h"

namespace coregp::state_space {

// B_term times a product of leaves. Parameters are given by their indices; -1 means none.
struct Component {
  Index term = 0;
  Kind kind = Kind::constant;
  Index order = 1;
  Indices variances;  // multiplied together
  Index length_scale = -1;
  Index period = -1;
  bool is_delayed = false;
};

struct Form {
  explicit Form(const Structure& structure);

  Index n_slots() const;

  std::string obstacle;  // why the kernel has no such form; empty if it has
  std::vector<Component> components;
  Index time_column = -1;
  Index delays = -1;  // the index of the first output's delay

 private:
  std::vector<Component> expand(const KernelSpec& spec);
  Component leaf(const KernelSpec& spec);
  Component multiply(Component a, const Component& b);
  void use_column(Index column);
  void check_delays();

  const Structure& structure_;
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
