// Points (input, output), grouped by site so that a kernel is evaluated once per pair of sites.
#pragma once

#include "kernels/structure.h"

namespace coregp {

struct Points {
  Points() = default;
  // Sorts the rows of `x` by site, then by output. That order does not depend on the caller's.
  Points(const ConstMatrixView& x, const Structure& structure);

  // Some of the points, in the given order; `row` then refers to this object's order.
  Points subset(const Indices& points) const;
  Points range(Index start, Index count) const;
  // Adds more points, whose sites count as new ones and whose `row` stays as it is.
  void append(const Points& more);

  // The inputs, with a row for each point.
  Matrix written_out(const Structure& structure) const;
  // Among sorted points, the site that equals site s of `other`, or -1.
  Index find_site(const Points& other, Index s, const Structure& structure) const;

  Index size() const { return length(output); }
  Index n_sites() const { return sites.rows(); }

  // From the order of `row`'s source to this one, and back.
  Matrix sorted(const ConstMatrixView& values) const { return take_rows(values, row); }
  Matrix unsorted(const ConstMatrixView& values) const;

  Matrix sites;    // N x D, laid out like x
  Indices first;   // N + 1: site s holds the points from first[s] up to first[s + 1]
  Indices site;    // n
  Indices output;  // n, from 0
  Indices row;     // n: where each point came from
};

}  // namespace coregp
