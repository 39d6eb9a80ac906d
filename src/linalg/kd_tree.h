// k-d trees: a list of points, cut in two again and again across the longest side of a box.
#pragma once

#include <vector>

#include "linalg/matrix.h"

namespace coregp {

class KdTree {
 public:
  enum class Cut {
    // Into equal halves, down to single points.
    median,
    // At the cell's middle, or else at its nearest point, down to a few points. The cells stay
    // round, which suits a search (Maneewongvatana and Mount 1999).
    sliding_midpoint
  };

  // `coordinates` has a column per point.
  KdTree(Matrix coordinates, Cut cut);

  // The points, cell by cell, so that those close in this order are close in space.
  const Indices& sweep() const { return points_; }

  // Going down the tree, each cell that holds no chosen point yet chooses its most central one.
  // This is the depth at which each point is chosen, or -1. With median cuts, all are.
  std::vector<int> depths() const;

  // Up to `count` of the first `limit` points, nearest to `query` first. Beyond four dimensions the
  // search is approximate. Threads may search at once.
  Indices nearest(const double* query, Index count, Index limit) const;

 private:
  struct Box {
    Vector low;
    Vector high;
  };

  // A run of the sweep. Unless it is a leaf, its lower part comes next in `cells_`.
  struct Cell {
    Index start;
    Index size;
    Index upper = 0;      // where its upper part is; 0 for a leaf
    Index side = 0;       // across which it is cut
    double edge[2] = {};  // on that side, the end of the lower part and the start of the upper
  };

  class Search;

  Box box_of(const Cell& cell) const;
  void add_cell(Cell cell, const Box& region);
  void move_points(const Cell& cell, const Indices& order);

  Cut cut_;
  Matrix coordinates_;  // in the order of the sweep, so that a small cell lies together in memory
  Indices points_;
  Box box_;
  std::vector<Cell> cells_;
};

// Searches among the leading points of a list, in a tree that holds at most twice as many.
class NearestNeighbours {
 public:
  explicit NearestNeighbours(const Matrix& coordinates);

  // As KdTree::nearest().
  Indices nearest(const double* query, Index count, Index limit) const;

 private:
  std::vector<KdTree> trees_;  // over all the points, half of them, a quarter, ...
};

}  // namespace coregp
