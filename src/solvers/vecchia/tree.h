// Chooses the cells and their knots for a covariance.
#pragma once

#include <vector>

#include "solvers/vecchia/cell.h"
#include "solvers/vecchia/components.h"
#include "solvers/vecchia/space.h"

namespace coregp::vecchia {

// How fine the approximation is.
struct Resolution {
  int level;        // from 0; each step about halves the errors, at up to three times the work
  Index leaf_size;  // cells of up to this many points are not cut
};

class Tree {
 public:
  // `noise` is about the variance with which each point is observed: detail that it hides gets no
  // knots.
  Tree(const Covariance& covariance, const Points& points, const Vector& noise,
       const Resolution& resolution);
  // Cells point to their parents.
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  const Resolution resolution;
  const Components components;
  const Space space;

  const Cell& root() const { return root_; }
  const std::vector<const Cell*>& cells() const { return cells_; }  // by id
  const Cell& leaf_at(const Points& points, Index i) const;
  // Of one evaluation with its gradient, roughly.
  double flops() const;

 private:
  void number(Cell& cell);

  Cell root_;
  std::vector<const Cell*> cells_;
};

}  // namespace coregp::vecchia
