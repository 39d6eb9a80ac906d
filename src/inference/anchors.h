// Outputs brought to common places, to estimate their correlation when they share few sites or
// none.
#pragma once

#include "linalg/matrix.h"

namespace coregp {

struct Scatter {
  Matrix inputs;  // n x D
  Indices output;
  Vector values;  // centred and scaled for each output
  Index n_outputs;
};

// P x P, positive semidefinite, and independent of the order of the rows. At each of a few hundred
// observed sites, an output takes the value of its nearest observation, weighted down by distance.
Matrix nearby_correlation(const Scatter& scatter);

}  // namespace coregp
