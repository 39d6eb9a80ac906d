// A model's form and its data: everything that does not change during a fit.
#pragma once

#include <memory>
#include <vector>

#include "inference/regression.h"
#include "likelihoods/likelihood.h"

namespace coregp {

// Vectors follow the order of `points`.
struct Problem {
  Structure structure;
  Points points;
  std::vector<Datum> data;
  Vector offset;  // a known part of the trend
  Design design;
  Vector prior_precision;  // of each trend coefficient
  std::vector<LikelihoodSpec> likelihoods;
  Indices approximated;  // the points that need pseudo-observations, from nonconjugate()
  Method method;
  Design noise_design;  // see noise.h
};

using Likelihoods = std::vector<std::unique_ptr<Likelihood>>;  // one for each output

Likelihoods make_likelihoods(const std::vector<LikelihoodSpec>& specs, const Vector& parameters);

// The data that are not the latent value plus normal noise, in increasing order.
Indices nonconjugate(const Likelihoods& likelihoods, const std::vector<Datum>& data,
                     const Indices& output);

}  // namespace coregp
