// A k-d tree: a list of points, halved again and again along the longest side of their box.
#pragma once

#include <vector>

#include "linalg/matrix.h"

namespace coregp {

class KdTree {
 public:
  // `coordinates` has a column per point. Cells of up to `leaf_size` points are not halved.
  explicit KdTree(Matrix coordinates, Index leaf_size = 16);

  // The points, cell by cell, so that those close in this order are close in space.
  const Indices& sweep() const { return points_; }

  // Going down the tree, each cell that holds no chosen point yet chooses its most central one.
  // This is the depth at which each point is chosen, or -1. With leaves of one point, all are.
  std::vector<int> depths() const;

  // Up to `count` of the first `limit` points, nearest to `query` first, and the earlier of two as
  // near. Beyond four dimensions the search is approximate. Threads may search at once.
  Indices nearest(const double* query, Index count, Index limit) const;

 private:
  // A run of the sweep.
  struct Cell {
    Index start;
    Index size;

    Cell half(const Index upper) const { return {start + upper * (size / 2), (size + upper) / 2}; }
  };

  // For a cell's lower and upper half:
  struct Split {
    Index side;
    double edge[2];     // the coordinate on that side of its point nearest to the other half
    Index earliest[2];  // its first point in the list
  };

  class Search;

  Index build(Cell cell);
  void sort_cell(Cell cell, Index side);
  void choose_central(Cell cell, int depth, std::vector<int>& depths) const;
  // Two cells' middles are at least half a leaf apart.
  Index split_index(const Cell cell) const { return cell.half(1).start / ((leaf_size_ + 1) / 2); }

  Index leaf_size_;
  Matrix coordinates_;  // in the order of the sweep, so that a small cell lies together in memory
  Indices points_;
  std::vector<Split> splits_;
};

}  // namespace coregp
