#include "solvers/block/batch.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/signed_cholesky.h"
#include "solvers/directions.h"

namespace coregp::block {
namespace {

// Up to this size, plain loops are quicker than a call of the blocked routines.
constexpr Index kTinyBlock = 10;

// A <- (A + diag(noise))^-1 by Gauss-Jordan elimination, for positive noise. Returns the log
// determinant.
double invert_tiny(MatrixView a, const Eigen::Ref<const Vector>& noise) {
  using Column = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kTinyBlock, 1>;
  const Index n = a.rows();
  a.diagonal() += noise;
  const Column least = kSmallestPivot * a.diagonal();
  double log_determinant = 0;
  for (Index k = 0; k < n; ++k) {
    const double pivot = a(k, k);
    if (!(pivot > least[k])) throw NotPositiveDefinite();
    log_determinant += std::log(pivot);
    Column column(n);
    for (Index i = 0; i < n; ++i) column[i] = i < k ? a(k, i) : a(i, k);
    for (Index j = 0; j < n; ++j) {
      const double ratio = column[j] / pivot;
      for (Index i = j; i < n; ++i) a(i, j) -= ratio * column[i];
    }
    for (Index i = 0; i < n; ++i) (i < k ? a(k, i) : a(i, k)) = column[i] / pivot;
    a(k, k) = -1 / pivot;
  }
  mirror_lower(a);
  a = -a;
  return log_determinant;
}

// The same for any A, given by its lower triangle, and any noise.
double invert_block(MatrixView a, const Eigen::Ref<const Vector>& noise) {
  if (noise.minCoeff() < 0) {
    mirror_lower(a);
    const SignedCholesky factor(a, noise);
    a = factor.inverse();
    return factor.log_determinant();
  }
  if (a.rows() <= kTinyBlock) return invert_tiny(a, noise);
  a.diagonal() += noise;
  const double log_determinant = cholesky(a);
  invert_triangle(a);
  square_triangle(a);
  mirror_lower(a);
  return log_determinant;
}

// Adds each derivative to its column, in the rows of one tile.
class ColumnSink final : public Sink {
 public:
  ColumnSink(const Indices& parameters, Matrix& columns, const Index start)
      : parameters_(parameters), columns_(columns), start_(start) {}

  void add(const Index parameter, const Derivative& derivative) override {
    const auto found = std::lower_bound(parameters_.begin(), parameters_.end(), parameter);
    columns_.col(1 + (found - parameters_.begin())).segment(start_, derivative.a.size()) +=
        derivative.values().matrix();
  }

 private:
  const Indices& parameters_;
  Matrix& columns_;
  const Index start_;
};

}  // namespace

Batch::Batch(const Points& all, const Blocks& blocks, const Index begin, const Index end)
    : points_(all.subset(
          {blocks.order.begin() + blocks.first[begin], blocks.order.begin() + blocks.first[end]})),
      first_{0},
      first_entry_{0},
      site_end_(points_.n_sites()) {
  for (Index block = begin; block < end; ++block) {
    const Index start = first_.back();
    first_.push_back(start + blocks.size(block));
    first_entry_.push_back(first_entry_.back() + blocks.size(block) * blocks.size(block));
    const Index site_end = points_.site[first_.back() - 1] + 1;
    std::fill(site_end_.begin() + points_.site[start], site_end_.begin() + site_end, site_end);
  }
  for (Index t = 0; t < points_.n_sites(); ++t) {
    pair_offset_.push_back(n_pairs_ - t);
    n_pairs_ += site_end_[t] - t;
  }
}

PairValues Batch::evaluate(const Covariance& local, Evaluator& evaluator,
                           const bool with_derivatives) const {
  PairValues result;
  for (const Term& term : local.structure->terms) {
    result.parameters.push_back(with_derivatives ? parameters_of(term.input) : Indices());
    result.terms.emplace_back(Matrix::Zero(n_pairs_, 1 + length(result.parameters.back())));
  }
  if (result.terms.empty()) return result;
  for (Index start = 0, s = 0, t = 0; start < n_pairs_; start += kTileSize) {
    const Index count = std::min(kTileSize, n_pairs_ - start);
    evaluator.pairs.reset(points_.sites, points_.sites);
    while (evaluator.pairs.size() < count) {
      const Index run = std::min(site_end_[t] - s, count - evaluator.pairs.size());
      evaluator.pairs.append(s, run, t);
      s += run;
      if (s == site_end_[t]) s = ++t;
    }
    for (Index q = 0; q < length(result.terms); ++q) {
      result.terms[q].col(0).segment(start, count) = evaluator.evaluate(q).matrix();
      ColumnSink sink(result.parameters[q], result.terms[q], start);
      if (with_derivatives) evaluator.differentiate(q, Tile::Ones(count), sink);
    }
  }
  return result;
}

double Batch::invert(const Covariance& local, Evaluator& evaluator, const Vector& noise) {
  const PairValues values = evaluate(local, evaluator, false);
  const Vector own_noise = points_.sorted(noise);
  inverses_.setZero(first_entry_.back());
  double log_determinant = 0;
  for (Index block = 0; block < n_blocks(); ++block) {
    const Index n = size(block);
    const Index* const site = &points_.site[first(block)];
    const Index* const output = &points_.output[first(block)];
    Eigen::Map<Matrix> d(&inverses_[first_entry_[block]], n, n);
    for (Index q = 0; q < length(values.terms); ++q) {
      const double* const k = values.terms[q].data();
      for (Index j = 0; j < n; ++j) {
        const double* const b = local.b[q].col(output[j]).data();
        const Index offset = pair(0, site[j]);
        for (Index i = j; i < n; ++i) d(i, j) += b[output[i]] * k[offset + site[i]];
      }
    }
    log_determinant += invert_block(d, own_noise.segment(first(block), n));
  }
  return log_determinant;
}

Eigen::Map<const Matrix> Batch::block_in(const Vector& blocks, const Index block) const {
  return {blocks.data() + first_entry_[block], size(block), size(block)};
}

Matrix Batch::solve(const Matrix& x) const {
  Matrix result = Matrix::Zero(x.rows(), x.cols());
  for (Index block = 0; block < n_blocks(); ++block) {
    const auto own = x.middleCols(first(block), size(block));
    auto solved = result.middleCols(first(block), size(block));
    if (size(block) <= kTinyBlock) {
      solved = own.lazyProduct(inverse(block));
    } else {
      add_product(1, own, inverse(block), solved);
    }
  }
  return result;
}

void Batch::add_half_precision(const Knots& knots, Matrix& total) const {
  const Index width = knots.width();
  for (Index block = 0; block < n_blocks(); ++block) {
    const Index* const row = &points_.row[first(block)];
    const Eigen::Map<const Matrix> d = inverse(block);
    for (Index j = 0; j < size(block); ++j) {
      for (Index l = 0; l < width; ++l) {
        double* const column = total.col(knots.knot(l, row[j])).data();
        const double right = knots.weight(l, row[j]);
        for (Index i = j; i < size(block); ++i) {
          const double entry = (i == j ? 0.5 : 1) * right * d(i, j);
          for (Index k = 0; k < width; ++k) {
            column[knots.knot(k, row[i])] += entry * knots.weight(k, row[i]);
          }
        }
      }
    }
  }
}

Matrix Batch::whole_inverse(const Index block, const Knots& knots, const Matrix& h) const {
  const Index n = size(block);
  const Index width = knots.width();
  const Eigen::Map<const Matrix> d = inverse(block);
  if (width == 0) return d;
  const Index* const row = &points_.row[first(block)];
  Matrix shared = Matrix::Zero(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index l = 0; l < width; ++l) {
      const double* const column = h.col(knots.knot(l, row[j])).data();
      const double right = knots.weight(l, row[j]);
      for (Index i = j; i < n; ++i) {
        double sum = 0;
        for (Index k = 0; k < width; ++k) {
          sum += knots.weight(k, row[i]) * column[knots.knot(k, row[i])];
        }
        shared(i, j) += right * sum;
      }
    }
  }
  mirror_lower(shared);
  if (n <= kTinyBlock) return d - d.lazyProduct(Matrix(shared.lazyProduct(d)));
  Matrix result = d;
  add_product(-1, d, product(shared, d), result);
  return result;
}

Vector Batch::gradient_weights(const Matrix& alpha, const Knots& knots, const Matrix& h) const {
  Vector result = -inverses_;
  for (Index block = 0; block < n_blocks(); ++block) {
    Eigen::Map<Matrix> g(&result[first_entry_[block]], size(block), size(block));
    if (knots.width() > 0) g = -whole_inverse(block, knots, h);
    const auto own = alpha.middleCols(first(block), size(block));
    g.noalias() += own.transpose().lazyProduct(own);
  }
  return result;
}

// An entry below the diagonal stands for its mirror image too.
void Batch::add_gradient(const Covariance& local, const PairValues& values, const Vector& g,
                         CovarianceGradient& total) const {
  for (Index q = 0; q < length(values.terms); ++q) {
    const double* const k = values.terms[q].data();
    Vector by_k = Vector::Zero(n_pairs_);
    for (Index block = 0; block < n_blocks(); ++block) {
      const Index* const site = &points_.site[first(block)];
      const Index* const output = &points_.output[first(block)];
      const Eigen::Map<const Matrix> own = block_in(g, block);
      for (Index j = 0; j < size(block); ++j) {
        const double* const b = local.b[q].col(output[j]).data();
        double* const by_b = total.b[q].col(output[j]).data();
        const Index offset = pair(0, site[j]);
        for (Index i = j; i < size(block); ++i) {
          const double entry = (i == j ? 0.5 : 1) * own(i, j);
          by_k[offset + site[i]] += entry * b[output[i]];
          by_b[output[i]] += entry * k[offset + site[i]];
        }
      }
    }
    for (Index c = 0; c < length(values.parameters[q]); ++c) {
      total.parameters[values.parameters[q][c]] += by_k.dot(values.terms[q].col(1 + c));
    }
  }
}

Matrix Batch::directions(const Covariance& local, const PairValues& values,
                         const FreeParameters& free, const Vector& alpha) const {
  const FreeParameters own_free = free.at(points_.row);
  Directions directions(local, points_, own_free);
  directions.add_noise(alpha);
  const Index n_outputs = local.structure->n_outputs;
  for (Index q = 0; q < length(values.terms); ++q) {
    Indices columns{0};
    for (Index c = 0; c < length(values.parameters[q]); ++c) {
      if (free.position[values.parameters[q][c]] >= 0) columns.push_back(1 + c);
    }
    Matrix products = Matrix::Zero(points_.n_sites(), n_outputs * length(columns));
    for (Index c = 0; c < length(columns); ++c) {
      const double* const k = values.terms[q].col(columns[c]).data();
      for (Index block = 0; block < n_blocks(); ++block) {
        const Index lowest = points_.site[first(block)];
        for (Index j = first(block); j < first(block + 1); ++j) {
          double* const sums = products.col(c * n_outputs + points_.output[j]).data();
          const Index t = points_.site[j];
          for (Index s = lowest; s < t; ++s) sums[s] += alpha[j] * k[pair(t, s)];
          for (Index s = t; s < site_end_[t]; ++s) sums[s] += alpha[j] * k[pair(s, t)];
        }
      }
    }
    directions.add_term(q, 0, products);
  }
  return std::move(directions.values);
}

std::vector<Batch> make_batches(const Points& points, const Blocks& blocks) {
  constexpr Index kBatchPoints = 256;
  std::vector<Batch> batches;
  for (Index begin = 0, end = 0; begin < blocks.count(); begin = end) {
    while (end < blocks.count() && blocks.first[end] - blocks.first[begin] < kBatchPoints) ++end;
    batches.emplace_back(points, blocks, begin, end);
  }
  return batches;
}

}  // namespace coregp::block
