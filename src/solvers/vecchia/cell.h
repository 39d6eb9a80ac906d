// The tree of cells that defines the approximation, and the walk over it.
//
// The space of the inputs is cut in two, again and again. A knot is one component's value at one
// point. Each cell inherits some of its parent's knots and, unless it is a leaf, adds knots of its
// own. The approximation is that, given the knots that a cell inherits, all within the cell is
// independent of all outside it.
#pragma once

#include <algorithm>
#include <vector>

#include "linalg/matrix.h"
#include "linalg/session.h"

namespace coregp::vecchia {

// A knot also has noise, of this share of its variance, so that knots have a Cholesky factor at any
// parameters. That leaves the covariance of the data within each leaf exact.
constexpr double kKnotNoise = 1e-10;

// Of one component in one cell.
struct Knots {
  Indices points;     // those inherited, and then its own
  Indices inherited;  // where each of the former is among the parent's, in increasing order

  Index size() const { return length(points); }
  Index n_inherited() const { return length(inherited); }
  Index n_own() const { return size() - n_inherited(); }
};

struct Cell {
  const Cell* parent = nullptr;
  Index id = 0;    // from 0, parents first
  Index size = 0;  // the points in it
  std::vector<Knots> knots;

  // A leaf lists its points, in increasing order.
  Indices points;
  // Any other cell has two parts, of which the second holds the positions above the cut.
  std::vector<Cell> parts;
  Index column = 0;
  double cut = 0;

  bool is_leaf() const { return parts.empty(); }
  Index n_knots() const {
    Index total = 0;
    for (const Knots& own : knots) total += own.size();
    return total;
  }
};

template <typename CellType, typename Enter, typename Leave>
void walk_here(CellType& cell, const Enter& enter, const Leave& leave) {
  check_interrupt();
  if (!enter(cell)) return;
  for (CellType& part : cell.parts) walk_here(part, enter, leave);
  leave(cell);
}

// Calls enter(cell) before a cell's parts and leave(cell) after them, on all threads. If enter()
// returns false, the cell is passed over.
template <typename CellType, typename Enter, typename Leave>
void walk(CellType& root, const Enter& enter, const Leave& leave) {
  // The large cells go a level at a time, and each small one is a task with all that is in it.
  const Index small = std::max<Index>(256, root.size / 48);
  std::vector<std::vector<CellType*>> levels{{&root}};
  while (!levels.back().empty()) {
    std::vector<CellType*>& level = levels.back();
    parallel_for(length(level), [&](const Index k, int) {
      const bool is_small = level[k]->size <= small;
      if (is_small) walk_here(*level[k], enter, leave);
      if (is_small || !enter(*level[k])) level[k] = nullptr;
    });
    level.erase(std::remove(level.begin(), level.end(), nullptr), level.end());
    std::vector<CellType*> next;
    for (CellType* cell : level) {
      for (CellType& part : cell->parts) next.push_back(&part);
    }
    levels.push_back(std::move(next));
  }
  for (; !levels.empty(); levels.pop_back()) {
    parallel_for(length(levels.back()), [&](const Index k, int) { leave(*levels.back()[k]); });
  }
}

}  // namespace coregp::vecchia
