// A sum over all pairs of many items, from a sample of the pairs whose size is linear in the items.
//
// The items are in an order that keeps near ones together. They are cut into patches, those into
// smaller ones, and so on. Each pair belongs to the level that parts it, and each level is
// estimated without bias from a few items of a few patches. So distant pairs, which are many and
// alike, are sampled thinly, and close ones densely. Repeats show each level's error, and go on
// where it is greatest. The random numbers are its own, so the result is a function of its
// arguments.
#pragma once

#include <cstdint>
#include <functional>

#include "linalg/matrix.h"

namespace coregp {

struct PairSum {
  // The symmetric matrix of terms for some distinct items. It is read only below the diagonal.
  std::function<Matrix(const Indices&)> terms;
  Vector sizes;      // roughly what each item's terms are proportional to
  double known;      // to be added to the sum over distinct items
  double tolerance;  // the standard error to aim for, as a share of the result
  std::uint64_t seed;
};

struct SumEstimate {
  double value;
  double standard_error;
};

// Along a line, patches have few close pairs between them, so a smaller sample serves.
SumEstimate estimate_sum(const PairSum& sum, bool is_along_a_line);

}  // namespace coregp
