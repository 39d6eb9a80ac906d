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

// Writes the covariances of the points whose sites form a tile.
struct CovarianceWriter {
  void write(Evaluator& evaluator, const Rectangle& tile, MatrixView& result) const {
    const std::vector<const Tile*>& k = evaluator.evaluate_all();
    if (evaluator.layers) evaluator.layers->mix(covariance.b, k);
    const Index* const output = left.output.data();
    const Index* const site = left.site.data();
    const Index end = left.first[tile.row + tile.rows];
    for (Index j = right.first[tile.col]; j < right.first[tile.col + tile.cols]; ++j) {
      const Index begin = std::max(left.first[tile.row], part == Part::lower ? j : 0);
      if (begin >= end) break;
      // Row i is at offset + site[i] in the tile.
      const Index offset = (right.site[j] - tile.col) * tile.rows - tile.row;
      double* const out = result.col(j).data();
      if (!evaluator.layers) {
        for (Index q = 0; q < length(k); ++q) {
          const double* const b = covariance.b[q].col(right.output[j]).data();
          const double* const own = k[q]->data();
          for (Index i = begin; i < end; ++i) {
            out[i] = (q == 0 ? 0 : out[i]) + b[output[i]] * own[offset + site[i]];
          }
        }
        continue;
      }
      const double* const layers = evaluator.layers->data();
      const Index* const starts = evaluator.layers->starts(right.output[j]);
      if (covariance.structure->n_outputs == 1 && left.size() == left.n_sites()) {
        std::copy_n(layers + (offset + begin), end - begin, out + begin);
      } else {
        for (Index i = begin; i < end; ++i) out[i] = layers[starts[output[i]] + offset + site[i]];
      }
    }
  }

  const Covariance& covariance;
  const Points& left;
  const Points& right;
  Part part;
};

}  // namespace

Evaluator::Evaluator(const std::vector<const KernelSpec*>& specs, const Vector& parameters) {
  for (const KernelSpec* spec : specs) kernels.push_back(make_kernel(*spec, parameters));
}

Evaluator::Evaluator(const Covariance& covariance)
    : Evaluator(input_kernels(*covariance.structure), covariance.parameters) {}

Evaluator::Evaluator(const Covariance& covariance, const Points& left, const Points& right)
    : Evaluator(covariance) {
  const Structure& structure = *covariance.structure;
  if (Layers::are_worthwhile(structure, left, right)) layers.emplace(structure.n_outputs);
}

const std::vector<const Tile*>& Evaluator::evaluate_all() {
  values_.resize(kernels.size());
  for (Index q = 0; q < length(kernels); ++q) values_[q] = &evaluate(q);
  return values_;
}

void Evaluator::select(const Matrix& left, const Matrix& right, const Rectangle& rectangle) {
  pairs.reset(left, right);
  for (Index j = 0; j < rectangle.cols; ++j) {
    pairs.append(rectangle.row, rectangle.rows, rectangle.col + j);
  }
}

Grid site_grid(const Structure& structure, const Points& left, const Points& right,
               const Part part) {
  const double entries = flops_of(left.size(), right.size(), 1) /
                         std::max(1.0, flops_of(left.n_sites(), right.n_sites(), 1));
  return {left.sites, right.sites, part,
          kFlopsPerEntry * (static_cast<double>(structure.terms.size()) + entries / 2)};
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
      grid.flops_per_pair * flops_of(rows, cols, 1) / (grid.part == Part::lower ? 8 : 4);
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
  const CovarianceWriter writer{covariance, left, right, part};
  for_each_tile(
      site_grid(*covariance.structure, left, right, part),
      [&] { return Evaluator(covariance, left, right); },
      [&](Evaluator& evaluator, const Rectangle& tile, Index) {
        writer.write(evaluator, tile, result);
      });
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
