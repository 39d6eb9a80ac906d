// The objective as a function of the parameters: the log-likelihood, or the ELBO if some data are
// not conjugate. Exact inference is the case of no pseudo-observations.
#pragma once

#include <memory>
#include <optional>

#include "inference/variational.h"
#include "solvers/approximate_solver.h"

namespace coregp {

// Of the ELBO.
constexpr double kFullAccuracy = 1e-11;

constexpr int kFinestLevel = 12;

// What chooses an approximate solver's approximation. With the problem, that is all that it depends
// on, so a saved fit finds it again.
struct Adaptation {
  Vector parameters;
  int level = 0;
};

class Model {
 public:
  Model(const Problem& problem, std::unique_ptr<Solver> solver);

  // Conditions the regression, with the pseudo-observations optimized to about `accuracy`, and
  // returns the objective. Throws NotPositiveDefinite.
  double evaluate(const Vector& parameters, double accuracy = kFullAccuracy);
  // The same with the pseudo-observations left at `start`, if there is one.
  double restore(const Vector& parameters);
  // At the last evaluation, whose pseudo-observations then become `start`. `free` lists the
  // parameters to give the information for, and may be empty.
  Derivatives differentiate(const Indices& free);

  // Null if the solver is exact.
  ApproximateSolver* approximate_solver() {
    return dynamic_cast<ApproximateSolver*>(&regression().solver().innermost());
  }
  // Does nothing to an exact solver, whose adaptation has no parameters.
  void adapt(const Adaptation& wanted);
  const Adaptation& adaptation() const { return adaptation_; }

  const Problem& problem() const { return problem_; }
  Regression& regression() { return conditioning_.regression; }
  Jitter& jitter() { return conditioning_.jitter; }
  // The part of each point's variance that is not f's, in the Gaussian regression.
  const Vector& noise() const { return conditioning_.regression.system().noise; }

  bool is_variational() const { return !problem_.approximated.empty(); }
  // Those of the last evaluation, and whether they reached their optimum.
  const PseudoObservations& pseudo_observations() const { return current_.pseudo; }
  bool is_settled() const { return current_.gap <= kSettledGap; }

  // Where the next evaluation starts from; empty for a cold start.
  PseudoObservations start;

 private:
  static constexpr double kSettledGap = 1e-5;

  const Problem& problem_;
  Conditioning conditioning_;
  std::optional<Variational> variational_;
  Approximation current_;
  Adaptation adaptation_;
};

}  // namespace coregp
