// The Markov forms of a model's terms, put together along one input.
#pragma once

#include <string>
#include <vector>

#include "kernels/markov.h"
#include "kernels/structure.h"
#include "solvers/state_space/recursion.h"

namespace coregp::state_space {

// How a term's B comes from latent processes. An output whose row of B is held at zero has no part
// in them. Each other output has a process of its own, and their covariance is B; or, if that takes
// fewer because kappa is held at zero, they are independent, one for each column of W. The gradient
// is then for W itself, and leaves out that for B.
struct Mixing {
  Mixing(const Term& term, Index n_outputs);

  Indices outputs;
  const KernelSpec* factors = nullptr;  // the kernel with that W
  Index n_processes;
};

// Markov processes of one kind, mixed as their term says.
struct Component : MarkovComponent {
  Index term;
  Overtone overtone;  // each of a cycle's is a component
};

struct Form {
  // The overtones of a cycle depend on the `parameters`. Without those, they are typical ones.
  explicit Form(const Structure& structure, const Vector* parameters = nullptr);

  // The entries of the state.
  Index size() const;

  std::string obstacle;  // why the kernel has no such form; empty if it has
  std::vector<Component> components;
  std::vector<Mixing> mixings;  // for each term
  Index time_column = -1;
  Index delays = -1;  // the index of the first output's delay

 private:
  void add(const Component& component, const Vector* parameters);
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
  // The product of a component's variances and its overtone's share.
  double variance(const Index k) const { return variances_[k]; }

  // The most loadings of any output that are parameters.
  Index most_loaded() const { return most_loaded_; }

  // The adjoint's sums, as described in Adjoints.
  struct Sums {
    Matrix by_b;
    Vector by_blocks;
    Vector by_parameter;
  };
  Sums zero_sums() const;
  CovarianceGradient gradient(const Sums& sums) const;

 private:
  const Mixing& mixing(const Index k) const { return form_.mixings[form_.components[k].term]; }
  // Between the processes of a component, without its variance.
  Matrix process_covariance(Index k) const;
  void add_loadings(Index output);

  const Form& form_;
  const Covariance& covariance_;
  std::vector<Block> blocks_;
  std::vector<double> variances_;
  std::vector<Loading> loadings_;
  Indices first_loading_{0};
  Index most_loaded_ = 0;
  Matrix b_;
  Matrix masks_;
};

}  // namespace coregp::state_space
