#include "solvers/kronecker/grid.h"

#include <algorithm>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"
#include "linalg/spectrum.h"

namespace coregp {

Stack Stack::mixed(const Matrix& mix) const {
  Stack result(blocks.rows(), k(), mix.cols());
  add_product(1, flat(), mix, result.flat());
  return result;
}

CellGrid::CellGrid(const Points& points, const Index n_outputs,
                   std::unique_ptr<SiteSystems> systems)
    : points_(points), n_outputs_(n_outputs), systems_(std::move(systems)), first_missing_{0} {
  const Index n_sites = points.n_sites();
  std::vector<bool> observed(n_sites * n_outputs);
  for (Index i = 0; i < points.size(); ++i) {
    observed[points.output[i] * n_sites + points.site[i]] = true;
  }
  for (Index p = 0; p < n_outputs; ++p) {
    for (Index s = 0; s < n_sites; ++s) {
      if (!observed[p * n_sites + s]) missing_sites_.push_back(s);
    }
    first_missing_.push_back(n_missing());
  }
}

double CellGrid::decompose(Matrix k, const Matrix& b, const Matrix& sigma) {
  const auto n_sites = static_cast<double>(k.rows());
  const double of_rotation = n_sites * decompose_outputs(b, sigma, k.diagonal().mean());
  const double of_systems = systems_->decompose(std::move(k), c_, d_);
  return of_rotation + of_systems + decompose_missing();
}

// Whitens by the total variance at a site rather than by Σ, which may be nearly singular. Returns
// -2 log|det U|.
double CellGrid::decompose_outputs(const Matrix& b, const Matrix& sigma, const double typical) {
  Matrix root = typical * b + sigma;
  const double log_determinant = cholesky(root);
  Matrix whitener = Matrix::Identity(n_outputs_, n_outputs_);
  solve_right(transposed(root), whitener);
  const Spectrum spectrum(product(transposed(whitener), product(sigma, whitener)));
  rotation_ = product(whitener, spectrum.vectors);
  const auto diagonal_of = [&](const Matrix& a) -> Vector {
    return rotation_.cwiseProduct(product(a, rotation_)).colwise().sum().cwiseMax(0);
  };
  c_ = diagonal_of(b);
  d_ = diagonal_of(sigma);
  return log_determinant;
}

double CellGrid::decompose_missing() {
  units_ = systems_->units(missing_sites_);
  Indices outputs;
  for (Index p = 0; p < n_outputs_; ++p) outputs.insert(outputs.end(), n_missing(p), p);
  root_ = full_inverse(missing_sites_, outputs);
  return cholesky(root_);
}

Matrix CellGrid::full_inverse(const Indices& sites, const Indices& outputs) const {
  std::vector<Indices> cells(n_outputs_);
  std::vector<Indices> own_sites(n_outputs_);
  for (Index i = 0; i < length(sites); ++i) {
    cells[outputs[i]].push_back(i);
    own_sites[outputs[i]].push_back(sites[i]);
  }
  Matrix result(length(sites), length(sites));
  for (Index q = 0; q < n_outputs_; ++q) {
    for (Index p = q; p < n_outputs_ && !cells[q].empty(); ++p) {
      if (cells[p].empty()) continue;
      check_interrupt();
      const Matrix block = systems_->inverse_block(rotation_.row(p).cwiseProduct(rotation_.row(q)),
                                                   own_sites[p], own_sites[q]);
      for (Index b = 0; b < block.cols(); ++b) {
        for (Index a = 0; a < block.rows(); ++a) {
          result(cells[p][a], cells[q][b]) = result(cells[q][b], cells[p][a]) = block(a, b);
        }
      }
    }
  }
  return result;
}

Stack CellGrid::enter(const Vector& values) const {
  Matrix cells = Matrix::Zero(points_.n_sites(), n_outputs_);
  for (Index i = 0; i < points_.size(); ++i) cells(points_.site[i], points_.output[i]) = values[i];
  return {systems_->to_basis(std::move(cells)), n_outputs_};
}

Matrix CellGrid::leave(const Stack& rotated) const {
  const Matrix blocks = systems_->from_basis(rotated.mixed(rotation_.transpose()).blocks);
  const Index k = rotated.k();
  Matrix columns(points_.size(), k);
  for (Index c = 0; c < k; ++c) {
    for (Index i = 0; i < points_.size(); ++i) {
      columns(i, c) = blocks(points_.site[i], points_.output[i] * k + c);
    }
  }
  return columns;
}

Stack CellGrid::solve_full(const Stack& stack) const {
  Stack result = stack.mixed(rotation_);
  parallel_for(n_outputs_, flops_of(result.blocks.size(), 100, 1), [&](const Index j, int) {
    systems_->whiten(j, result.block(j));
    systems_->finish_solve(j, result.block(j));
  });
  return result;
}

// Subtracts E H^-1 E' S^-1 x from each vector x.
Stack CellGrid::filled(Stack stack) const {
  if (n_missing() == 0) return stack;
  const Stack solved = solve_full(stack).mixed(rotation_.transpose());
  Matrix excess = Matrix::Zero(stack.k(), n_missing());
  for (Index p = 0; p < n_outputs_; ++p) {
    add_product(1, transposed(solved.block(p)), units_.middleCols(first_missing_[p], n_missing(p)),
                excess.middleCols(first_missing_[p], n_missing(p)));
  }
  whiten_missing(excess);
  solve_right(root_, excess);
  stack.blocks -= spread(excess).blocks;
  return stack;
}

Stack CellGrid::spread(const ConstMatrixView& values) const {
  Stack stack(points_.n_sites(), values.rows(), n_outputs_);
  parallel_for(n_outputs_, flops_of(units_.size(), values.rows(), 1), [&](const Index p, int) {
    const auto own = values.middleCols(first_missing_[p], n_missing(p));
    if (own.isZero(0)) return;
    add_product(1, units_.middleCols(first_missing_[p], n_missing(p)), transposed(own),
                stack.block(p));
  });
  return stack;
}

void CellGrid::for_each_correction(const std::function<void(Stack)>& visit) const {
  // Narrow enough that the stacks stay in the cache.
  const Index width = std::max<Index>(8, 480 / n_outputs_ / 4 * 4);
  Matrix inverse_root = root_.triangularView<Eigen::Lower>();
  invert_triangle(inverse_root);
  for (Index start = 0; start < n_missing(); start += width) {
    const Index count = std::min(width, n_missing() - start);
    visit(solve_full(spread(inverse_root.middleRows(start, count))));
  }
}

Matrix CellGrid::at_missing(const Index j, const ConstMatrixView& solved) const {
  Matrix result = product(transposed(solved), units_);
  for (Index p = 0; p < n_outputs_; ++p) {
    result.middleCols(first_missing_[p], n_missing(p)) *= rotation_(p, j);
  }
  return result;
}

void CellGrid::whiten_missing(MatrixView x) const { solve_right(transposed(root_), x); }

}  // namespace coregp
