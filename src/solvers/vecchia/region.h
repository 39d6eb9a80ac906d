// The part of space that the cuts leave to a cell.
#pragma once

#include <cmath>

#include "solvers/vecchia/cell.h"

namespace coregp::vecchia {

// A box over the input columns. An outer cell's has infinite sides.
struct Region {
  Vector low;
  Vector high;

  static Region all(const Index n_columns) {
    return {Vector::Constant(n_columns, -HUGE_VAL), Vector::Constant(n_columns, HUGE_VAL)};
  }

  static Region of(const Cell& cell, const Index n_columns) {
    if (cell.parent == nullptr) return all(n_columns);
    const Cell& parent = *cell.parent;
    return of(parent, n_columns).part(parent.column, parent.cut, &cell == &parent.parts[1]);
  }

  // An infinite cut parts points at one site, and both parts have the whole region.
  Region part(const Index column, const double cut, const bool is_upper) const {
    Region result = *this;
    if (std::isfinite(cut)) (is_upper ? result.low : result.high)[column] = cut;
    return result;
  }
};

}  // namespace coregp::vecchia
