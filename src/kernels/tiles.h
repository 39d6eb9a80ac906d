// Kernels evaluated over all pairs of two sets of rows, a tile at a time.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/layers.h"
#include "kernels/points.h"

namespace coregp {

// Whether a symmetric matrix is visited on and below the diagonal only.
enum class Part { whole, lower };

// A rectangle of a matrix. Its tile is in column-major order.
struct Rectangle {
  Index row;
  Index rows;
  Index col;
  Index cols;
};

// One thread's means of evaluating a list of kernels.
struct Evaluator {
  Evaluator(const std::vector<const KernelSpec*>& specs, const Vector& parameters);
  // For the input kernels of the terms.
  explicit Evaluator(const Covariance& covariance);
  // The same, with layers if they suit these points.
  Evaluator(const Covariance& covariance, const Points& left, const Points& right);

  void select(const Matrix& left, const Matrix& right, const Rectangle& rectangle);
  const Tile& evaluate(const Index q) { return kernels[q]->evaluate(pairs); }
  const std::vector<const Tile*>& evaluate_all();
  void differentiate(const Index q, const Tile& weight, Sink& sink) {
    kernels[q]->differentiate(pairs, weight, sink);
  }

  RowPairs pairs;
  std::vector<std::unique_ptr<Kernel>> kernels;
  std::optional<Layers> layers;

 private:
  std::vector<const Tile*> values_;
};

constexpr Index kTileRows = 64;
constexpr Index kTileCols = kTileSize / kTileRows;
// Roughly what one kernel entry costs, in the flops of a matrix product.
constexpr double kFlopsPerEntry = 100;

// Tiles are dealt into lanes, each run in order by one thread. A sum kept per lane and added up
// afterwards is therefore the same for any number of threads.
inline Index n_lanes(const Index cols) { return std::clamp<Index>(cols / 64 * 2, 1, 32); }

struct Grid {
  const Matrix& left;
  const Matrix& right;
  Part part;
  double flops_per_pair = kFlopsPerEntry;
};
// Of the sites of two sets of points.
Grid site_grid(const Structure& structure, const Points& left, const Points& right, Part part);
using TileVisitor = std::function<void(Evaluator& evaluator, const Rectangle& tile, Index lane)>;
void for_each_tile(const Grid& grid, const std::function<Evaluator()>& make_evaluator,
                   const TileVisitor& visit);

// One kernel between the rows of two matrices. With Part::lower, the upper triangle is undefined.
void fill_kernel(const KernelSpec& spec, const Vector& parameters, const Grid& grid,
                 MatrixView result);
Vector kernel_diagonal(const KernelSpec& spec, const Vector& parameters, const Matrix& x);
// Its derivative for each parameter.
std::vector<Matrix> kernel_derivatives(const KernelSpec& spec, const Vector& parameters,
                                       const Grid& grid);

// The model's covariance between two sets of points.
void fill_covariance(const Covariance& covariance, const Points& left, const Points& right,
                     Part part, MatrixView result);
Matrix prior_covariance(const Covariance& covariance, const Points& points);
Vector prior_variance(const Covariance& covariance, const Points& points);

}  // namespace coregp
