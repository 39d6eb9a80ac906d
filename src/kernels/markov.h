// A kernel as a sum of Markov processes along an input, which a Kalman filter can follow.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/markov_kind.h"
#include "kernels/spec.h"

namespace coregp {

// One wave of a cycle, whose frequency is a `multiple` of the cycle's.
struct Overtone {
  int multiple = 1;
  double share = 1;       // of the cycle's variance
  double elasticity = 0;  // d log share / d log shape, for the parameter that shapes the cycle
};

constexpr int kMostOvertones = 256;

// A cycle's overtones at the model's parameters, or at typical ones if those are null.
using Overtones = std::function<std::vector<Overtone>(const Vector* parameters)>;

// One process, perhaps times a cycle. Parameters are given by their indices; -1 means none.
struct MarkovComponent {
  MarkovKind kind = MarkovKind::constant;
  Index order = 1;    // of a Matérn process: its smoothness + 1/2
  Indices variances;  // multiplied together
  Index length_scale = -1;
  Index period = -1;
  Index shape = -1;    // that the spectrum depends on
  Overtones spectrum;  // empty if the cycle is one cosine
  Indices columns;     // that it depends on
  bool is_delayed = false;

  bool is_constant() const { return kind == MarkovKind::constant && period < 0; }
  bool is_cycle() const { return kind == MarkovKind::constant && period >= 0; }
};

struct MarkovForm {
  // The form of one leaf, whose first parameter is its variance.
  static MarkovForm leaf(const KernelSpec& spec, MarkovKind kind);
  static MarkovForm matern(const KernelSpec& spec, Index order);
  // For a leaf whose second parameter is its shape, and whose last is its period.
  static MarkovForm cycle(const KernelSpec& spec, Overtones spectrum);
  static MarkovForm none(const KernelSpec& spec);

  // Those of a sum and of a product of kernels.
  void add(const MarkovForm& other);
  void multiply(const MarkovForm& other);

  std::vector<MarkovComponent> components;
  std::vector<const KernelSpec*> delays;  // the delay kernels in it
  std::string obstacle;                   // why the kernel has no such form; empty if it has
};

}  // namespace coregp
