// A kernel's shape, without its parameter values.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "linalg/matrix.h"

namespace coregp {

// Samples at a site are numbered from 1. A point with this number is of the signal alone.
constexpr double kNoSample = 0;

// The mean of several samples has the number of the first, plus this much for each of the others.
constexpr double kFurtherSample = 0x1p-26;

inline double number_of_mean(const double first, const Index count) {
  return first + static_cast<double>(count - 1) * kFurtherSample;
}

// How much of a nugget's variance a point with this sample number has.
inline double nugget_share(const double number) {
  return number == kNoSample ? 0 : 1 / (1 + (number - std::floor(number)) / kFurtherSample);
}

struct KernelSpec {
  std::string type;
  // The input columns that it reads. A delay has two: the shifted column, then the output column.
  Indices columns;
  // Where its own values lie in the model's parameter vector.
  Index offset = 0;
  Index n_parameters = 0;
  // For each column, which of the kernel's length scales applies.
  Indices scale_of_column;
  // The columns of W, for a coregionalization kernel.
  Index rank = 0;
  // Whether it is noise, which belongs to a sample. Its last column then numbers the samples.
  bool is_noise = false;
  // Those of its own values that never change, and NaN for the rest. It may be empty.
  std::vector<double> held;
  std::vector<KernelSpec> parts;

  std::optional<double> held_value(const Index own) const {
    if (own < 0 || own >= length(held) || std::isnan(held[own])) return std::nullopt;
    return held[own];
  }

  // For a coregionalization kernel, whose values are W (P x rank) and then kappa (P).
  Index n_outputs() const { return n_parameters / (rank + 1); }
  Index w_index(const Index p, const Index r) const { return offset + r * n_outputs() + p; }
  Index kappa_index(const Index p) const { return w_index(p, rank); }
};

}  // namespace coregp
