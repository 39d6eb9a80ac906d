#include "solvers/directions.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/coregionalization.h"
#include "kernels/tiles.h"
#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// Multiplies the tiles of one term, and of its derivatives, by A.
class ProductSink final : public Sink {
 public:
  ProductSink(const Points& points, const Vector& alpha, const Indices& inputs, Matrix& products)
      : points_(points), alpha_(alpha), inputs_(inputs), products_(products) {}

  void add(const Index parameter, const Derivative& derivative) override {
    const auto found = std::lower_bound(inputs_.begin(), inputs_.end(), parameter);
    if (found != inputs_.end() && *found == parameter) {
      multiply(derivative.values(), 1 + (found - inputs_.begin()));
    }
  }

  void multiply(const Tile& values, const Index block) {
    const Index n_outputs = products_.cols() / (1 + length(inputs_));
    const auto axpy = routines().axpy;
    for (Index j = points_.first[tile.col]; j < points_.first[tile.col + tile.cols]; ++j) {
      axpy(tile.rows, alpha_[j], &values[(points_.site[j] - tile.col) * tile.rows],
           &products_(0, block * n_outputs + points_.output[j]));
    }
  }

  Rectangle tile{};

 private:
  const Points& points_;
  const Vector& alpha_;
  const Indices& inputs_;
  Matrix& products_;
};

}  // namespace

std::vector<Indices> free_inputs(const Structure& structure, const FreeParameters& free) {
  std::vector<Indices> result;
  for (const Term& term : structure.terms) {
    Indices& inputs = result.emplace_back();
    for (const Index parameter : parameters_of(term.input)) {
      if (free.position[parameter] >= 0) inputs.push_back(parameter);
    }
  }
  return result;
}

Directions::Directions(const Covariance& covariance, const Points& points,
                       const FreeParameters& free)
    : inputs(free_inputs(*covariance.structure, free)),
      values(Matrix::Zero(free.count, points.size())),
      covariance_(covariance),
      points_(points),
      free_(free) {}

void Directions::add_term(const Index q, const Index first_site, const ConstMatrixView& products) {
  const Index n_outputs = covariance_.structure->n_outputs;
  const Index begin = points_.first[first_site];
  const Index end = points_.first[first_site + products.rows()];
  for (Index k = 0; k < length(inputs[q]); ++k) {
    const Matrix mixed =
        product(products.middleCols((k + 1) * n_outputs, n_outputs), covariance_.b[q]);
    const Index position = free_.position[inputs[q][k]];
    for (Index i = begin; i < end; ++i) {
      values(position, i) += mixed(points_.site[i] - first_site, points_.output[i]);
    }
  }

  const auto& spec = covariance_.structure->terms[q].outputs;
  if (!spec) return;
  const CoregionalizationDerivatives derivatives(*spec, covariance_.parameters);
  const Matrix projected = derivatives.times(products.leftCols(n_outputs));
  for (Index i = begin; i < end; ++i) {
    const Index s = points_.site[i] - first_site;
    for (const auto& [parameter, left, right] : derivatives.terms) {
      const Index position = free_.position[parameter];
      if (position < 0) continue;
      values(position, i) += derivatives.entry(points_.output[i], left) * projected(s, right);
    }
  }
}

void Directions::add_noise(const Vector& alpha) {
  for (Index i = 0; i < points_.size(); ++i) {
    const Index position = free_.noise_position[i];
    if (position >= 0) values(position, i) += free_.noise_direction(i, alpha[i]);
  }
}

void visit_kernel_products(const Covariance& covariance, const Points& points, const Vector& alpha,
                           const std::vector<Indices>& inputs, const ProductsVisitor& visit) {
  const Index n_sites = points.n_sites();
  const Index n_terms = length(covariance.b);
  std::vector<std::optional<Evaluator>> evaluators(concurrency());
  const auto multiply_rows = [&](const Index block, const int worker) {
    if (!evaluators[worker]) evaluators[worker].emplace(covariance);
    Evaluator& evaluator = *evaluators[worker];
    const Index row = block * kTileRows;
    const Index rows = std::min(kTileRows, n_sites - row);
    std::vector<Matrix> products(n_terms);
    std::vector<ProductSink> sinks;
    for (Index q = 0; q < n_terms; ++q) {
      products[q].setZero(rows, covariance.b[q].rows() * (1 + length(inputs[q])));
      sinks.emplace_back(points, alpha, inputs[q], products[q]);
    }
    Tile ones;
    for (Index col = 0; col < n_sites; col += kTileCols) {
      const Rectangle tile{row, rows, col, std::min(kTileCols, n_sites - col)};
      evaluator.select(points.sites, points.sites, tile);
      if (ones.size() != evaluator.pairs.size()) ones.setOnes(evaluator.pairs.size());
      for (Index q = 0; q < n_terms; ++q) {
        sinks[q].tile = tile;
        sinks[q].multiply(evaluator.evaluate(q), 0);
        if (!inputs[q].empty()) evaluator.differentiate(q, ones, sinks[q]);
      }
    }
    for (Index q = 0; q < n_terms; ++q) visit(q, row, products[q]);
  };
  parallel_for((n_sites + kTileRows - 1) / kTileRows,
               kFlopsPerEntry * flops_of(n_sites, n_sites, n_terms) / 4, multiply_rows);
}

Matrix kernel_directions(const Covariance& covariance, const Points& points,
                         const FreeParameters& free, const Vector& alpha) {
  Directions directions(covariance, points, free);
  directions.add_noise(alpha);
  visit_kernel_products(covariance, points, alpha, directions.inputs,
                        [&](const Index q, const Index first_site, const Matrix& products) {
                          directions.add_term(q, first_site, products);
                        });
  return std::move(directions.values);
}

}  // namespace coregp
