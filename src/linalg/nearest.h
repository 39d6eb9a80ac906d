// Nearest-neighbour search among the leading points of a list.
#pragma once

#include <memory>
#include <vector>

#include "linalg/matrix.h"

namespace coregp {

class NearestNeighbours {
 public:
  // `coordinates` has a column per point.
  explicit NearestNeighbours(Matrix coordinates);
  NearestNeighbours(NearestNeighbours&&) noexcept;
  ~NearestNeighbours();

  // Up to `count` of the first `limit` points, nearest to `query` first. Beyond four dimensions the
  // search is approximate. Threads may search at once.
  Indices find(const double* query, Index count, Index limit) const;

 private:
  struct Tree;
  Matrix coordinates_;
  std::vector<std::unique_ptr<Tree>> trees_;  // over all points, half of them, a quarter, ...
};

}  // namespace coregp
