#include "solvers/dense.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/contraction.h"
#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "linalg/session.h"
#include "solvers/directions.h"

namespace coregp {
namespace {

// Rows predicted at a time: enough for products at full speed.
constexpr Index kPredictionRows = 192;

// S = L J L', where J is -1 for the points with negative noise and 1 for the rest. Those points
// come last in the solver's own order, so that each sign has an ordinary Cholesky factor.
class DenseSolver final : public Solver {
 public:
  using Solver::Solver;

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    // First, while the matrix still holds L.
    Curvature second = free.count > 0 ? curvature(mix.col(0), free) : Curvature();
    const Covariance& covariance = system().covariance;
    const Matrix alpha = product(own_solved(), mix);
    go_to(Stage::inverse);
    const Vector noise = 0.5 * (alpha.rowwise().squaredNorm() - matrix_.diagonal());
    return {contract_covariance(covariance, own_, alpha, matrix_), own_.unsorted(noise),
            std::move(second)};
  }

  Matrix solved(const Matrix& mix) override { return own_.unsorted(product(own_solved(), mix)); }

  Vector inverse_diagonal() override {
    own_solved();
    if (stage_ == Stage::inverse) return own_.unsorted(matrix_.diagonal());
    go_to(Stage::inverse_factor);
    Vector diagonal(size());
    for (Index j = 0; j < size(); ++j) {
      const Index split = std::max(j, n_positive_);
      diagonal[j] = matrix_.col(j).segment(j, split - j).squaredNorm() -
                    matrix_.col(j).tail(size() - split).squaredNorm();
    }
    return own_.unsorted(diagonal);
  }

  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    own_solved();
    go_to(Stage::inverse);
    Indices place(size());
    for (Index i = 0; i < size(); ++i) place[own_.row[i]] = i;
    std::vector<Matrix> blocks;
    for (const Indices& group : groups) {
      Matrix& block = blocks.emplace_back(length(group), length(group));
      for (Index b = 0; b < length(group); ++b) {
        for (Index a = 0; a < length(group); ++a) {
          const auto [low, high] = std::minmax(place[group[a]], place[group[b]]);
          block(a, b) = matrix_(high, low);
        }
      }
    }
    return blocks;
  }

  Marginals predict(const Points& at) override {
    go_to(Stage::factor);
    Matrix columns = whitened_.transpose();
    columns.bottomRows(n_negative()) *= -1;
    Marginals result{Matrix::Zero(at.size(), columns.cols()), Vector(at.size())};
    const Index blocks = (at.size() + kPredictionRows - 1) / kPredictionRows;
    parallel_for(blocks, [&](const Index block, int) {
      const Index start = block * kPredictionRows;
      const Points part = at.range(start, std::min(kPredictionRows, at.size() - start));
      Matrix cross = cross_covariance(part);
      whiten(cross);
      add_product(1, cross, columns, result.means.middleRows(start, part.size()));
      Vector variance = prior_variance(system().covariance, part);
      for (Index j = 0; j < size(); ++j) {
        variance += (j < n_positive_ ? -1 : 1) * cross.col(j).cwiseAbs2();
      }
      result.variance.segment(start, part.size()) = variance;
    });
    return result;
  }

  Matrix predict_means(const Points& at) override {
    const Matrix& solved = own_solved();
    Matrix means(at.size(), solved.cols());
    parallel_for((at.size() + kPredictionRows - 1) / kPredictionRows, [&](const Index block, int) {
      const Index start = block * kPredictionRows;
      const Points part = at.range(start, std::min(kPredictionRows, at.size() - start));
      means.middleRows(start, part.size()) = product(cross_covariance(part), solved);
    });
    return means;
  }

  Matrix covariance(const Points& at) override {
    Matrix cross = cross_covariance(at);
    whiten(cross);
    Matrix result = prior_covariance(system().covariance, at);
    add_signed_square(-1, cross, result);
    return result;
  }

 private:
  // What the matrix holds: L, L^-1 or S^-1.
  enum class Stage { factor, inverse_factor, inverse };

  Factorization decompose() override {
    const Vector& noise = system().noise;
    Indices order(points().size());
    std::iota(order.begin(), order.end(), 0);
    n_positive_ = std::stable_partition(order.begin(), order.end(),
                                        [&](const Index i) { return noise[i] >= 0; }) -
                  order.begin();
    if (order != own_.row) own_ = points().subset(order);
    solved_.resize(0, 0);
    const double log_determinant = build_factor();
    whitened_ = system().rows(own_.row).transpose();
    whiten(whitened_);
    return {log_determinant, signed_square(whitened_)};
  }

  Curvature curvature(const Vector& mix, const FreeParameters& free) {
    const Covariance& covariance = system().covariance;
    const Matrix columns = own_.unsorted(own_solved());
    const Vector alpha = product(columns, mix);
    Matrix d = kernel_directions(covariance, points(), free, alpha);
    Curvature result{{}, product(d, columns)};
    if (n_negative() > 0) d = own_.sorted(d.transpose()).transpose().eval();
    whiten(d);
    result.information = signed_square(d);
    return result;
  }

  double build_factor() {
    matrix_.resize(size(), size());
    fill_covariance(system().covariance, own_, own_, Part::lower, matrix_);
    matrix_.diagonal() += own_.sorted(system().noise);
    double log_determinant = cholesky(positive());
    if (n_negative() > 0) {
      solve_right(transposed(positive()), corner());
      negate_lower(negative());
      add_square(1, corner(), negative());
      log_determinant += cholesky(negative());
    }
    stage_ = Stage::factor;
    return log_determinant;
  }

  void go_to(const Stage target) {
    if (stage_ > target) build_factor();
    if (stage_ == Stage::factor && target > stage_) {
      invert_triangle(matrix_);
      stage_ = Stage::inverse_factor;
    }
    if (stage_ == Stage::inverse_factor && target > stage_) {
      // L^-T J L^-1.
      square_triangle(positive());
      add_square(-1, transposed(corner()), positive());
      multiply_left(transposed(negative()), corner());
      corner() *= -1;
      square_triangle(negative());
      negate_lower(negative());
      stage_ = Stage::inverse;
    }
  }

  // X <- X L^-T.
  void whiten(MatrixView x) {
    go_to(Stage::factor);
    solve_right(transposed(matrix_), x);
  }

  // X J X'.
  Matrix signed_square(const Matrix& x) const {
    Matrix result = Matrix::Zero(x.rows(), x.rows());
    add_signed_square(1, x, result);
    return result;
  }

  void add_signed_square(const double scale, const Matrix& x, Matrix& total) const {
    add_square(scale, x.leftCols(n_positive_), total);
    add_square(-scale, x.rightCols(n_negative()), total);
    mirror_lower(total);
  }

  const Matrix& own_solved() {
    if (solved_.size() == 0) {
      go_to(Stage::factor);
      Matrix rows = whitened_;
      rows.rightCols(n_negative()) *= -1;
      solve_right(matrix_, rows);
      solved_ = rows.transpose();
    }
    return solved_;
  }

  Matrix cross_covariance(const Points& at) const {
    Matrix cross(at.size(), size());
    fill_covariance(system().covariance, at, own_, Part::whole, cross);
    return cross;
  }

  static void negate_lower(MatrixView a) { a.triangularView<Eigen::Lower>() = -a; }

  Index size() const { return own_.size(); }
  Index n_negative() const { return size() - n_positive_; }
  MatrixView positive() { return matrix_.topLeftCorner(n_positive_, n_positive_); }
  MatrixView corner() { return matrix_.bottomLeftCorner(n_negative(), n_positive_); }
  MatrixView negative() { return matrix_.bottomRightCorner(n_negative(), n_negative()); }

  Points own_;
  Index n_positive_ = 0;
  Matrix matrix_;
  Stage stage_ = Stage::inverse;
  Matrix whitened_;  // V' L^-T
  Matrix solved_;    // S^-1 V, once asked for
};

Cost dense_cost(const Workload& workload) {
  const Index n = workload.points.size();
  const Index sites = workload.points.n_sites();
  const Index terms = length(workload.structure.terms);
  const Index columns = workload.n_parameters + 3 * workload.n_columns;
  return {
      "",
      flops_of(n, n, n + columns + 50 * terms) + 3 * kFlopsPerEntry * flops_of(sites, sites, terms),
      flops_of(n, n + columns, sizeof(double))};
}

std::unique_ptr<Solver> make_dense_solver(const Workload& workload) {
  return std::make_unique<DenseSolver>(workload.points);
}

}  // namespace

SolverType dense_solver() {
  return {"dense", dense_cost, make_dense_solver, Abilities::complete(Abilities::kAnySize)};
}

}  // namespace coregp
