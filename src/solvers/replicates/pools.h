// Which points are replicates of one another.
//
// A pool is the samples at one site that have the same outputs. It reduces to a mean for each
// output, and to contrasts between its samples, which hold nothing of the signal and are
// independent of the means (Binois, Gramacy and Ludkovski 2018). Without a nugget each point is a
// sample of its own, and a mean is weighted by precision. With one, only samples with the same
// noise share a pool.
#pragma once

#include <optional>
#include <vector>

#include "kernels/nugget.h"

namespace coregp::replicates {

// The pools, at any site, whose samples are alike. A sample's points are consecutive.
struct Pattern {
  Indices outputs;
  Indices samples;  // the first point of each
  Index n_pools = 0;
  // Whether the noise varies from sample to sample. There is then one output, and no nugget.
  bool is_weighted = false;
  bool is_all_pseudo = true;  // whether it has only pseudo-observations

  Index n_outputs() const { return length(outputs); }
  Index n_contrasts() const { return length(samples) - n_pools; }
};

// What one of the means stands for.
struct Mean {
  Index count = 1;
  Index pattern = -1;  // none for a single value
  Index slot = 0;      // its place among the outputs of its pool, whose means are consecutive
};

struct Pools {
  // `known_variance` is what each point adds to its output's noise, or NaN for a
  // pseudo-observation. The result is empty unless it saves `least_share` of the points.
  static std::optional<Pools> find(const Structure& structure, const Points& points,
                                   const Vector& known_variance, double least_share);

  // Whether all the means of an output have the same noise, and all the sites the same nugget.
  bool is_balanced() const;

  std::optional<Nugget> nugget;
  Points points;  // of the means; `row` is the first of the values behind each
  std::vector<Mean> means;
  Indices mean_of;  // n
  std::vector<Pattern> patterns;
};

}  // namespace coregp::replicates
