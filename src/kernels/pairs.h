// A tile of pairs of points (x, x'), seen one input column at a time. Kernels are element-wise
// functions of these arrays, whether the pairs form a rectangle, a triangle or a diagonal.
#pragma once

#include <memory>
#include <vector>

#include "linalg/matrix.h"

namespace coregp {

// Small enough that a kernel's working arrays stay in the first-level cache.
constexpr Index kTileSize = 512;
using Tile = Eigen::Array<double, Eigen::Dynamic, 1, 0, kTileSize, 1>;

class Pairs {
 public:
  virtual ~Pairs() = default;
  virtual Index size() const = 0;
  virtual const Tile& left(Index column) = 0;
  virtual const Tile& right(Index column) = 0;
  virtual const Tile& difference(Index column) = 0;
  virtual const Tile& squared_difference(Index column) = 0;
  // Whether a parameter moves this column, so that derivatives with respect to it are wanted.
  virtual bool is_shifted(Index column) const = 0;
};

// Pairs of rows of two matrices.
class RowPairs final : public Pairs {
 public:
  // Starts an empty tile.
  void reset(const Matrix& left, const Matrix& right);
  // Appends `count` rows of the left matrix from `first` on, each paired with row `partner` of the
  // right one.
  void append(Index first, Index count, Index partner);

  Index size() const override { return size_; }
  const Tile& left(Index column) override;
  const Tile& right(Index column) override;
  const Tile& difference(Index column) override;
  const Tile& squared_difference(Index column) override;
  bool is_shifted(Index /*column*/) const override { return false; }

 private:
  struct Run {
    Index first;
    Index count;
    Index partner;
  };
  struct Cached {
    Tile values;
    Index tile = -1;
  };
  using Cache = std::vector<std::unique_ptr<Cached>>;

  template <typename Fill>
  const Tile& lookup(Cache& cache, Index column, const Fill& fill);

  const Matrix* left_ = nullptr;
  const Matrix* right_ = nullptr;
  std::vector<Run> runs_;
  Index size_ = 0;
  Index tile_ = 0;
  Cache lefts_, rights_, differences_, squares_;
};

}  // namespace coregp
