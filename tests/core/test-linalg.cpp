#include <atomic>
#include <stdexcept>
#include <tuple>

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"
#include "oracle.h"

namespace coregp::test {
namespace {

Matrix positive_definite(const Index n) {
  const Matrix root = uniform(n, n, 1);
  return naive_product(root, root.transpose()) + Matrix::Identity(n, n);
}

TEST_CASE("products of every shape equal the naive ones") {
  using Shape = std::tuple<Index, Index, Index>;
  for (const auto& [rows, depth, cols] : {Shape{1, 1, 1},
                                          {7, 5, 3},
                                          {25, 193, 9},
                                          {130, 201, 300},
                                          {1, 15001, 1},
                                          {13, 15001, 1},
                                          {1, 15001, 13},
                                          {15001, 13, 1},
                                          {1, 13, 15001},
                                          {50, 1, 1},
                                          {50, 2, 1},
                                          {1, 3, 50}}) {
    const Matrix a = uniform(rows, depth, 1);
    const Matrix b = uniform(depth, cols, 2);
    const Matrix start = uniform(rows + 2, cols, 3);
    Matrix expected = start;
    expected.middleRows(1, rows) -= 2 * naive_product(a, b);
    // With a spare row, so that not even a single row is contiguous.
    Matrix a_stored(rows + 1, depth);
    a_stored.topRows(rows) = a;
    const Matrix a_flipped = a.transpose();
    const Matrix b_flipped = b.transpose();
    for (const Factor& left : {Factor(a), Factor(a_stored.topRows(rows)), transposed(a_flipped)}) {
      for (const Factor& right : {Factor(b), transposed(b_flipped)}) {
        Matrix found = start;
        add_product(-2, left, right, found.middleRows(1, rows));
        CHECK(error(found, expected) < 1e-13);
      }
    }
  }
}

TEST_CASE("a Cholesky factor gives the determinant, solutions and the inverse") {
  for (const Index n : {1, 5, 24, 100, 301}) {
    const Matrix a = positive_definite(n);
    const NaiveSolution expected(a, Matrix::Identity(n, n));
    Matrix l = a;
    CHECK(error(cholesky(l), expected.log_determinant) < 1e-12);
    Matrix x = Matrix::Identity(n, n);
    solve_left(l, x);
    solve_left(transposed(l), x);
    CHECK(error(x, expected.solved) < 1e-11);
    CHECK(error(inverse(a), expected.solved) < 1e-11);
  }
  Matrix indefinite = positive_definite(200);
  indefinite(150, 150) = -1;
  CHECK_THROWS_AS(cholesky(indefinite), NotPositiveDefinite);
}

TEST_CASE("eigenvectors are orthonormal, and give the matrix back") {
  for (const Index n : {1, 2, 3, 40, 150}) {
    const Matrix a = positive_definite(n);
    const Spectrum spectrum(a);
    const Matrix& v = spectrum.vectors;
    CHECK(error(naive_product(v.transpose(), v), Matrix::Identity(n, n)) < 1e-13);
    CHECK(error(naive_product(v * spectrum.values.asDiagonal(), v.transpose()), a) < 1e-13);
  }
}

TEST_CASE("exponentials and roots are exact to rounding") {
  const Vector x = 700 * uniform(1003, 1, 1).cwiseAbs();
  Vector found(x.size());
  for (const double scale : {-1.0, 0.01, 1.0}) {
    routines().exp(x.size(), scale, x.data(), found.data());
    const Vector expected = x.unaryExpr([&](const double own) { return std::exp(scale * own); });
    CHECK(error(found.cwiseQuotient(expected), Vector::Ones(x.size())) < 2e-15);
  }
  routines().sqrt(x.size(), 4, x.data(), found.data());
  CHECK(error(found, x.unaryExpr([](const double own) { return 2 * std::sqrt(own); })) == 0);
}

TEST_CASE("the number of threads changes no bit") {
  const Matrix a = uniform(700, 1100, 1);
  const Matrix x = uniform(1100, 1, 2);
  const Matrix y = uniform(700, 1, 3);
  const auto compute = [&] {
    Matrix result(1800 + 700 * 30, 1);
    const Matrix wide = product(a, transposed(a.topRows(30)));
    result << product(a, x), product(transposed(a), y),
        Eigen::Map<const Vector>(wide.data(), wide.size());
    return result;
  };
  CHECK(error(compute(), on_one_thread(compute)) == 0);
}

TEST_CASE("workers take part, and their exceptions reach the caller") {
  std::atomic<bool> has_worker{false};
  const auto fail_in_worker = [&](Index, const int worker) {
    if (worker > 0) {
      has_worker = true;
      throw std::range_error("in a worker");
    }
    while (!has_worker) continue;
  };
  CHECK_THROWS_AS(parallel_for(2, fail_in_worker), std::range_error);
  std::atomic<Index> sum{0};
  parallel_for(100, [&](const Index index, int) { sum += index; });
  CHECK(sum == 4950);
}

TEST_CASE("an interrupt stops every thread") {
  Settings interrupted = settings();
  interrupted.poll = [] { throw std::range_error("interrupt"); };
  const Session session(interrupted);
  const auto endless = [](Index, int) {
    for (;;) check_interrupt();
  };
  CHECK_THROWS_AS(parallel_for(3, endless), std::range_error);
}

}  // namespace
}  // namespace coregp::test
