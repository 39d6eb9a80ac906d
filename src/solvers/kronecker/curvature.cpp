#include "solvers/kronecker/curvature.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/coregionalization.h"
#include "linalg/products.h"
#include "linalg/session.h"
#include "solvers/directions.h"

namespace coregp {
namespace {

// In each system, every direction ∂S/∂θ α is a multiple of one or two sources: vectors over the
// sites, of which there are far fewer than parameters. Only the sources are whitened and squared.
class Sources {
 public:
  Sources(const Covariance& covariance, const CellGrid& grid, const FreeParameters& free,
          const Stack& alpha)
      : rotation_(grid.rotation()), count_(free.count) {
    const Index n_outputs = rotation_.rows();
    const Index first = append(alpha.mixed(rotation_.transpose()).blocks);
    for (Index p = 0; p < n_outputs; ++p) use(free.noise_position[p], first + p, rotation_.row(p));

    const std::vector<Indices> inputs = free_inputs(*covariance.structure, free);
    std::vector<Matrix> products;
    products.reserve(inputs.size());
    for (const Indices& own : inputs) {
      products.emplace_back(shared_.rows(), n_outputs * (1 + length(own)));
    }
    visit_kernel_products(covariance, grid.points(), grid.leave(alpha), inputs,
                          [&](const Index q, const Index first_site, const Matrix& block) {
                            products[q].middleRows(first_site, block.rows()) = block;
                          });
    for (Index q = 0; q < length(products); ++q) {
      const Matrix in_basis = grid.systems().to_basis(std::move(products[q]));
      const Matrix mix = product(covariance.b[q], rotation_);
      for (Index k = 0; k < length(inputs[q]); ++k) {
        own_.emplace_back(free.position[inputs[q][k]],
                          product(in_basis.middleCols((k + 1) * n_outputs, n_outputs), mix));
      }
      if (const auto& spec = covariance.structure->terms[q].outputs) {
        add_loadings(loadings(*spec, covariance.parameters), &free.position[spec->offset],
                     in_basis.leftCols(n_outputs));
      }
    }
    for (Index k = 0; k < length(own_); ++k) {
      use(own_[k].first, shared_.cols() + k, Vector::Ones(n_outputs));
    }
  }

  // N x d.
  Matrix of_system(const Index j) const {
    Matrix result(shared_.rows(), shared_.cols() + length(own_));
    result.leftCols(shared_.cols()) = shared_;
    for (Index k = 0; k < length(own_); ++k) result.col(shared_.cols() + k) = own_[k].second.col(j);
    return result;
  }

  // Adds what has a column per source of system j to what has one per direction.
  void add_combined(const Index j, const Matrix& by_source, Matrix& by_direction) const {
    const auto axpy = routines().axpy;
    for (const Use& use : uses_) {
      axpy(by_source.rows(), use.weights[j], by_source.col(use.source).data(),
           by_direction.col(use.direction).data());
    }
  }

  // The same for a symmetric matrix, on both sides.
  void add_gram(const Index j, const Matrix& gram, Matrix& total) const {
    Matrix half = Matrix::Zero(gram.rows(), count_);
    add_combined(j, gram, half);
    add_combined(j, half.transpose(), total);
  }

 private:
  struct Use {
    Index direction;
    Index source;
    Vector weights;  // for each system
  };

  Index append(const ConstMatrixView& columns) {
    shared_.conservativeResize(columns.rows(), shared_.cols() + columns.cols());
    shared_.rightCols(columns.cols()) = columns;
    return shared_.cols() - columns.cols();
  }

  void use(const Index direction, const Index source, Vector weights) {
    if (direction >= 0) uses_.push_back({direction, source, std::move(weights)});
  }

  // As in Directions::add_term(), with each output rotated. `smoothed` is K A.
  void add_loadings(const Matrix& w, const Index* positions, const ConstMatrixView& smoothed) {
    const Index of_output = append(smoothed);
    const Index of_column = append(product(smoothed, w));
    const Matrix rotated = product(transposed(rotation_), w);
    for (Index p = 0; p < w.rows(); ++p) {
      for (Index r = 0; r < w.cols(); ++r) {
        use(positions[r * w.rows() + p], of_output + p, rotated.col(r));
        use(positions[r * w.rows() + p], of_column + r, rotation_.row(p));
      }
      use(positions[w.size() + p], of_output + p, rotation_.row(p));
    }
  }

  const Matrix& rotation_;
  const Index count_;
  Matrix shared_;
  // For each parameter of an input kernel, its direction and a source for each system.
  std::vector<std::pair<Index, Matrix>> own_;
  std::vector<Use> uses_;
};

}  // namespace

Curvature kronecker_curvature(const Covariance& covariance, const CellGrid& grid,
                              const FreeParameters& free, const SolvedData& data) {
  const Sources sources(covariance, grid, free, data.alpha);
  const Index n_systems = grid.rotation().cols();
  // Each has a column per direction: D' S^-1 D, V' S^-1 D, and S^-1 D at the missing cells.
  struct Sums {
    Matrix information, cross, missing;
  };
  const auto zeros = [&](const Index rows) -> Matrix { return Matrix::Zero(rows, free.count); };
  std::vector<Sums> lanes(std::min<Index>(concurrency(), n_systems),
                          {zeros(free.count), zeros(data.whitened.k()), zeros(grid.n_missing())});
  const double flops = flops_of(data.alpha.blocks.size(), n_systems, 4 * n_systems + 100);
  parallel_for(length(lanes), flops, [&](const Index lane, int) {
    for (Index j = lane; j < n_systems; j += length(lanes)) {
      check_interrupt();
      Matrix x = sources.of_system(j);
      grid.systems().whiten(j, x);
      sources.add_gram(j, square(Matrix(x.transpose())), lanes[lane].information);
      sources.add_combined(j, product(transposed(data.whitened.block(j)), x), lanes[lane].cross);
      if (grid.n_missing() == 0) continue;
      grid.systems().finish_solve(j, x);
      sources.add_combined(j, grid.at_missing(j, x).transpose(), lanes[lane].missing);
    }
  });
  Sums& total = lanes[0];
  for (Index lane = 1; lane < length(lanes); ++lane) {
    total.information += lanes[lane].information;
    total.cross += lanes[lane].cross;
    total.missing += lanes[lane].missing;
  }
  Matrix lost = total.missing.transpose();
  grid.whiten_missing(lost);
  return {total.information - square(lost), total.cross.transpose()};
}

}  // namespace coregp
