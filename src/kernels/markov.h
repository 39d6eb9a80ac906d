// A kernel as a sum of Markov processes along an input, which a Kalman filter can follow.
#pragma once

#include <string>
#include <vector>

#include "kernels/markov_kind.h"
#include "kernels/spec.h"

namespace coregp {

// One process, perhaps times a cosine. Parameters are given by their indices; -1 means none.
struct MarkovComponent {
  MarkovKind kind = MarkovKind::constant;
  Index order = 1;    // of a Matérn process: its smoothness + 1/2
  Indices variances;  // multiplied together
  Index length_scale = -1;
  Index period = -1;
  Indices columns;  // that it depends on
  bool is_delayed = false;

  bool is_constant() const { return kind == MarkovKind::constant && period < 0; }
  bool is_cosine() const { return kind == MarkovKind::constant && period >= 0; }
};

struct MarkovForm {
  // The form of one leaf, whose first parameter is its variance.
  static MarkovForm leaf(const KernelSpec& spec, MarkovKind kind);
  static MarkovForm matern(const KernelSpec& spec, Index order);
  static MarkovForm none(const KernelSpec& spec);

  // Those of a sum and of a product of kernels.
  void add(const MarkovForm& other);
  void multiply(const MarkovForm& other);

  std::vector<MarkovComponent> components;
  std::vector<const KernelSpec*> delays;  // the delay kernels in it
  std::string obstacle;                   // why the kernel has no such form; empty if it has
};

}  // namespace coregp
