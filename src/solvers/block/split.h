// Splits a model's terms into those that stay within blocks of points, such as a subject's own, and
// those that the blocks share.
#pragma once

#include <vector>

#include "kernels/points.h"

namespace coregp::block {

// Some of a model's terms, with each sum taken apart.
struct Terms {
  explicit Terms(const Structure& whole);
  void add(const Term& term, Index whole_term);

  // It refers to this object, which must not move meanwhile.
  Covariance covariance(const Covariance& whole) const;
  void add_gradient(const CovarianceGradient& own, CovarianceGradient& whole) const;
  bool is_empty() const { return origin.empty(); }

  Structure structure;
  Indices origin;  // for each of its terms, the model's term that it comes from
};

// How a shared term depends on a column.
enum class Dependence { equality, affine, any };

struct SharedTerms : Terms {
  using Terms::Terms;
  std::vector<Dependence> dependence;  // on each of its site columns
};

struct Split {
  // The local terms are zero between points that differ in any column of the `key`.
  Split(const Structure& structure, Indices key);

  Indices key;
  Terms local;
  bool has_groups = false;          // whether some local term is not noise
  bool has_own_curves = false;      // whether one of those is more than affine in an input
  std::vector<SharedTerms> shared;  // one for each way of reading the columns
};

// The keys worth trying; none unless some term that is not noise is zero between groups.
std::vector<Indices> candidate_keys(const Structure& structure);

// Compares two rows in the columns of a key.
inline bool precedes(const Indices& key, const Matrix& a, const Index i, const Matrix& b,
                     const Index j) {
  for (const Index column : key) {
    if (a(i, column) != b(j, column)) return a(i, column) < b(j, column);
  }
  return false;
}

// The points, block by block in increasing order of the key. Without local terms, each is a block.
struct Blocks {
  Blocks(const Split& split, const Points& points);

  Index count() const { return length(first) - 1; }
  Index size(const Index block) const { return first[block + 1] - first[block]; }

  Indices order;  // n
  Indices first;  // where each block starts in that order, and then n
};

}  // namespace coregp::block
