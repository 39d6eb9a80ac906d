#include "linalg/tridiagonal.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// Reflections applied at a time, when reducing and when reflecting back.
constexpr Index kPanel = 24;
constexpr Index kWidePanel = 96;
constexpr Index kRowsWorthAThread = 192;

// Turns x into the v that reflects it onto its first axis, and returns where it lands.
double make_reflector(Eigen::Ref<Vector> x) {
  const double first = x[0];
  const double rest = routines().dot(x.size() - 1, x.data() + 1, x.data() + 1);
  if (rest < 1e-200) {
    x.setZero();
    return first;
  }
  const double landing = -std::copysign(std::sqrt(first * first + rest), first);
  x[0] -= landing;
  x /= std::sqrt(x[0] * x[0] + rest);
  return landing;
}

// A x, from the lower triangle. Each thread takes columns with an equal share of it.
Vector symmetric_product(const ConstMatrixView& a, const double* x) {
  const Index n = a.rows();
  const Index pieces = std::clamp<Index>(n / kRowsWorthAThread, 1, concurrency());
  const auto first = [&](const Index piece) {
    const double share = static_cast<double>(piece) / static_cast<double>(pieces);
    return n - static_cast<Index>(static_cast<double>(n) * std::sqrt(1 - share));
  };
  Matrix parts = Matrix::Zero(n, pieces);
  parallel_for(pieces, [&](const Index piece, int) {
    const Index k = first(piece);
    routines().symmetric({a.col(k).data() + k, n - k, first(piece + 1) - k, a.outerStride()}, x + k,
                         &parts(k, piece));
  });
  return parts.rowwise().sum();
}

}  // namespace

Tridiagonal::Tridiagonal(Matrix a)
    : diagonal(a.rows()), below(Vector::Zero(a.rows())), reflectors_(std::move(a)) {
  for (Index start = 0; start < diagonal.size(); start += kPanel) {
    check_interrupt();
    reduce_panel(start, std::min(kPanel, diagonal.size() - start));
  }
}

// A reflection takes v w' + w v' from A. Within a panel these are gathered as left right', and the
// rest of A is brought up to date by one matrix product (Dongarra, Hammarling and Sorensen 1989).
void Tridiagonal::reduce_panel(const Index start, const Index width) {
  const Index n = diagonal.size() - start;
  MatrixView a = reflectors_.bottomRightCorner(n, n);
  Matrix left = Matrix::Zero(n, 2 * width);
  Matrix right = left;
  for (Index k = 0; k < width; ++k) {
    add_product(-1, left.block(k, 0, n - k, 2 * k), Vector(right.row(k).head(2 * k)),
                a.col(k).tail(n - k));
    diagonal[start + k] = a(k, k);
    const Index rest = n - k - 1;
    if (rest == 0) return;
    auto v = a.col(k).tail(rest);
    below[start + k] = make_reflector(v);
    Vector w = symmetric_product(a.bottomRightCorner(rest, rest), v.data());
    add_product(-1, left.bottomLeftCorner(rest, 2 * k),
                product(transposed(right.bottomLeftCorner(rest, 2 * k)), v), w);
    w = 2 * (w - w.dot(v) * v);
    left.col(2 * k).tail(rest) = right.col(2 * k + 1).tail(rest) = v;
    left.col(2 * k + 1).tail(rest) = right.col(2 * k).tail(rest) = w;
  }
  constexpr Index kStrip = 72;
  parallel_for((n - width + kStrip - 1) / kStrip, flops_of(n, n, 2 * width),
               [&](const Index strip, int) {
                 const Index col = width + strip * kStrip;
                 const Index cols = std::min(kStrip, n - col);
                 add_product(-1, left.bottomRows(n - col), transposed(right.middleRows(col, cols)),
                             a.block(col, col, n - col, cols));
               });
}

// A panel's reflections together are I - V L^-T V', where L is the lower triangle of V' V with ½ on
// its diagonal (Joffrain and others 2006).
void Tridiagonal::reflect(MatrixView x) const {
  const Index n = diagonal.size();
  const Index panel = n > 2 * kWidePanel ? kWidePanel : kPanel;
  for (Index start = (n - 2) / panel * panel; start >= 0 && n > 1; start -= panel) {
    const Index rows = n - start - 1;
    const Matrix v = reflectors_.block(start + 1, start, rows, std::min(panel, rows))
                         .triangularView<Eigen::Lower>();
    Matrix overlap = square(transposed(v));
    overlap.diagonal().setConstant(0.5);
    Matrix scaled = v;
    solve_right(transposed(overlap), scaled);
    const double flops = 4 * flops_of(rows, v.cols(), x.cols());
    const Pieces pieces(x.cols(), flops);
    parallel_for(pieces.count(), flops, [&](const Index piece, int) {
      MatrixView part = x.block(start + 1, pieces.start(piece), rows, pieces.size(piece));
      add_product(-1, scaled, product(transposed(v), part), part);
    });
  }
}

}  // namespace coregp
