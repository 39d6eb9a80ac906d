// A model multiplied out into terms B[p, p'] k(s, s') m(t - t'), with m a Markov kernel in time.
#pragma once

#include <string>
#include <vector>

#include "kernels/markov.h"
#include "kernels/structure.h"

namespace coregp::stations {

// Some of the multiplied-out terms.
struct Summands {
  // None yet.
  explicit Summands(const Structure& model);

  void add(Index origin, const Term& term);
  // Adds a gradient for these terms to that for the model.
  void add_gradient(const CovarianceGradient& own, CovarianceGradient& total) const;

  Structure structure;
  Indices origins;  // the model's term that each came from
};

// The terms that share one kernel in time.
struct Separable {
  MarkovComponent time;
  Summands space;  // without that kernel
  Summands whole;  // with it
};

struct Separation {
  Separation(const Structure& structure, Index time_column);

  Index time_column;
  std::string obstacle;  // why the model has no such form; empty if it has
  std::vector<Separable> parts;
  Summands instant;  // the terms that are white in time, which need not be separable

 private:
  void add(const Structure& structure, Index q, const std::vector<KernelSpec>& factors);

  Index lasting_ = -1;  // the part of all the terms that are constant in time
};

}  // namespace coregp::stations
