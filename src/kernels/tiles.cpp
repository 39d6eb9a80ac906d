#include "kernels/tiles.h"

#include <algorithm>
#include <optional>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp {
namespace {

std::vector<const KernelSpec*> input_kernels(const Structure& structure) {
  std::vector<const KernelSpec*> specs;
  specs.reserve(structure.terms.size());
  for (const Term& term : structure.terms) specs.push_back(&term.input);
  return specs;
}

auto block_of(MatrixView& matrix, const Rectangle& tile) {
  return matrix.block(tile.row, tile.col, tile.rows, tile.cols);
}

Eigen::Map<const Matrix> as_matrix(const Tile& values, const Rectangle& tile) {
  return {values.data(), tile.rows, tile.cols};
}

class MatrixSink final : public Sink {
 public:
  MatrixSink(std::vector<Matrix>& matrices, const Rectangle& tile)
      : matrices_(matrices), tile_(tile) {}

  void add(const Index parameter, const Derivative& derivative) override {
    const Tile values = derivative.values();
    MatrixView matrix = matrices_[parameter];
    block_of(matrix, tile_) += as_matrix(values, tile_);
  }

 private:
  std::vector<Matrix>& matrices_;
  const Rectangle tile_;
};

}  // namespace

Evaluator::Evaluator(const std::vector<const KernelSpec*>& specs, const Vector& parameters) {
  for (const KernelSpec* spec : specs) kernels.push_back(make_kernel(*spec, parameters));
}

Evaluator::Evaluator(const Covariance& covariance)
    : Evaluator(input_kernels(*covariance.structure), covariance.parameters) {}

void Evaluator::select(const Matrix& left, const Matrix& right, const Rectangle& rectangle) {
  pairs.reset(left, right);
  for (Index j = 0; j < rectangle.cols; ++j) {
    pairs.append(rectangle.row, rectangle.rows, rectangle.col + j);
  }
}

void for_each_tile(const Grid& grid, const std::function<Evaluator()>& make_evaluator,
                   const TileVisitor& visit) {
  const Index rows = grid.left.rows();
  const Index cols = grid.right.rows();
  if (rows == 0) return;
  // A thin matrix gets long tiles, so that they are still full.
  const Index width = std::max(kTileCols, kTileSize / rows);
  const Index height = kTileSize / std::clamp<Index>(cols, 1, width);
  const Index lanes = n_lanes(cols);
  const double flops =
      kFlopsPerEntry * flops_of(rows, cols, 1) / (grid.part == Part::lower ? 8 : 4);
  std::vector<std::optional<Evaluator>> evaluators(concurrency());
  parallel_for(lanes, flops, [&](const Index lane, const int worker) {
    if (!evaluators[worker]) evaluators[worker] = make_evaluator();
    Evaluator& evaluator = *evaluators[worker];
    for (Index col = lane * width; col < cols; col += lanes * width) {
      check_interrupt();
      for (Index row = grid.part == Part::lower ? col : 0; row < rows; row += height) {
        const Rectangle tile{row, std::min(height, rows - row), col, std::min(width, cols - col)};
        evaluator.select(grid.left, grid.right, tile);
        visit(evaluator, tile, lane);
      }
    }
  });
}

void fill_kernel(const KernelSpec& spec, const Vector& parameters, const Grid& grid,
                 MatrixView result) {
  for_each_tile(
      grid, [&] { return Evaluator({&spec}, parameters); },
      [&](Evaluator& evaluator, const Rectangle& tile, Index) {
        block_of(result, tile) = as_matrix(evaluator.evaluate(0), tile);
      });
}

Vector kernel_diagonal(const KernelSpec& spec, const Vector& parameters, const Matrix& x) {
  Evaluator evaluator({&spec}, parameters);
  Vector result(x.rows());
  for (Index start = 0; start < x.rows(); start += kTileSize) {
    const Index count = std::min(kTileSize, x.rows() - start);
    evaluator.pairs.reset(x, x);
    for (Index i = start; i < start + count; ++i) evaluator.pairs.append(i, 1, i);
    result.segment(start, count) = evaluator.evaluate(0).matrix();
  }
  return result;
}

std::vector<Matrix> kernel_derivatives(const KernelSpec& spec, const Vector& parameters,
                                       const Grid& grid) {
  std::vector<Matrix> result(parameters.size(), Matrix::Zero(grid.left.rows(), grid.right.rows()));
  for_each_tile(
      grid, [&] { return Evaluator({&spec}, parameters); },
      [&](Evaluator& evaluator, const Rectangle& tile, Index) {
        MatrixSink sink(result, tile);
        evaluator.differentiate(0, Tile::Ones(evaluator.evaluate(0).size()), sink);
      });
  return result;
}

void fill_covariance(const Covariance& covariance, const Points& left, const Points& right,
                     const Part part, MatrixView result) {
  const bool is_plain = covariance.structure->n_outputs == 1 && left.size() == left.n_sites();
  const auto fill = [&](Evaluator& evaluator, const Rectangle& tile, Index) {
    const Index* const output = left.output.data();
    const Index* const site = left.site.data();
    const Index end = left.first[tile.row + tile.rows];
    for (Index q = 0; q < length(covariance.b); ++q) {
      const Tile& values = evaluator.evaluate(q);
      for (Index j = right.first[tile.col]; j < right.first[tile.col + tile.cols]; ++j) {
        const double* const k = values.data() + (right.site[j] - tile.col) * tile.rows;
        const double* const b = covariance.b[q].col(right.output[j]).data();
        double* const out = result.col(j).data();
        const Index begin = std::max(left.first[tile.row], part == Part::lower ? j : 0);
        if (q == 0 && is_plain && begin < end) {
          result.col(j).segment(begin, end - begin) =
              b[0] * Eigen::Map<const Vector>(k + site[begin] - tile.row, end - begin);
        } else if (q == 0) {
          for (Index i = begin; i < end; ++i) out[i] = b[output[i]] * k[site[i] - tile.row];
        } else {
          for (Index i = begin; i < end; ++i) out[i] += b[output[i]] * k[site[i] - tile.row];
        }
      }
    }
  };
  for_each_tile(
      {left.sites, right.sites, part}, [&] { return Evaluator(covariance); }, fill);
}

Matrix prior_covariance(const Covariance& covariance, const Points& points) {
  Matrix result(points.size(), points.size());
  fill_covariance(covariance, points, points, Part::lower, result);
  mirror_lower(result);
  return result;
}

Vector prior_variance(const Covariance& covariance, const Points& points) {
  Vector result = Vector::Zero(points.size());
  for (Index q = 0; q < length(covariance.b); ++q) {
    const Vector k =
        kernel_diagonal(covariance.structure->terms[q].input, covariance.parameters, points.sites);
    for (Index i = 0; i < points.size(); ++i) {
      result[i] += covariance.b[q](points.output[i], points.output[i]) * k[points.site[i]];
    }
  }
  return result;
}

}  // namespace coregp
