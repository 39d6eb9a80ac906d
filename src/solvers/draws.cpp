// Solver::draw(), from covariance() alone.
//
// Many points are drawn in steps, from coarse to fine, each given the nearest points drawn so far.
// That is Vecchia's approximation in blocks, applied to the posterior. Its errors are therefore
// small beside the posterior's own spread, however much narrower than the prior that is.
//
// The nearest points cannot show a weak, wide process beneath a strong, short one, although it
// rules the averages over large areas. Such a sum is drawn on the Vecchia solver's tree, where each
// process has knots of its own.
#include "solvers/draws.h"

#include <algorithm>
#include <utility>

#include "kernels/layout.h"
#include "kernels/nugget.h"
#include "kernels/tiles.h"
#include "linalg/session.h"
#include "solvers/sequence.h"
#include "solvers/vecchia/joint.h"

namespace coregp {
namespace {

constexpr Index kMostDrawnExactly = 3000;
constexpr vecchia::Resolution kDrawResolution{1, 96};
// The first step, which is exact, resolves a process if the points span no more boxes of its length
// scales than this.
constexpr double kMostResolvedBoxes = 1000;

// Whether several processes share one space, and one is too short for the first step. A process
// that is constant along some input, such as a station's effect, would need too many knots at each
// cut.
bool needs_tree(const Covariance& prior, const Points& at) {
  const vecchia::Components components(*prior.structure);
  std::vector<Vector> spaces;
  double boxes = 0;
  for (const Covariance& part : components.at(prior.parameters)) {
    if (part.structure->is_white(part.structure->terms[0].input)) continue;
    spaces.emplace_back(metric_of(part, at.sites.cols()).rates.cwiseSign());
    if (spaces.back() != spaces.front()) return false;
    const Matrix layout = layout_of(part, at.sites, Groups::ignored);
    boxes = std::max(boxes, layout.rowwise().maxCoeff().cwiseMax(1).prod());
  }
  return spaces.size() > 1 && boxes > kMostResolvedBoxes;
}

// A posterior covariance is often singular, and is known only up to rounding at the prior's scale.
// Calls attempt(jitter) with ever more of it, until that succeeds.
template <typename Attempt>
auto with_jitter(const Vector& prior_variance, const Attempt& attempt) {
  const Vector prior = prior_variance.cwiseMax(1e-280);
  for (const double share : {1e-13, 1e-11, 1e-9}) {
    try {
      return attempt(share * prior);
    } catch (const NotPositiveDefinite&) {
      continue;
    }
  }
  return attempt(1e-7 * prior);
}

// Draws that are made beside those asked for, only to check each step by.
constexpr Index kPilots = 16;

// Turns a step's earlier draws into standard normals, and returns the Cholesky factor that does so.
//
// Those draws are not quite of the right joint distribution, and a smooth kernel would magnify the
// difference. So they count as noisy, by as little as makes the pilots' normals look standard.
Matrix whiten_earlier(const Matrix& covariance, const Vector& prior_variance, MatrixView earlier) {
  constexpr double kLargestMeanSquare = 3.3;
  constexpr double kMostDamping = 0.5;
  const Index size = earlier.cols();
  for (double damping = 1e-8;; damping *= 10) {
    Matrix root = covariance.topLeftCorner(size, size);
    root.diagonal() *= 1 + damping;
    root = jittered_root(std::move(root), prior_variance.head(size));
    Matrix pilots = earlier.topRows(kPilots);
    solve_right(transposed(root), pilots);
    const bool is_standard =
        (pilots.colwise().squaredNorm().array() < kLargestMeanSquare * kPilots).all();
    if (is_standard || damping > kMostDamping) {
      solve_right(transposed(root), earlier);
      return root;
    }
  }
}

Matrix draw_in_steps(Solver& solver, const Covariance& prior, const Points& at, const Index count,
                     const NormalSource& normal) {
  Matrix draws(kPilots + count, at.size());
  for (const Step& step : coarse_to_fine(prior, at)) {
    check_interrupt();
    const Points part = at.subset(step.points);
    const Index earlier = step.n_earlier;
    const Index own = part.size() - earlier;
    const Matrix covariance = solver.covariance(part);
    const Vector variance = prior_variance(prior, part);
    Matrix values(draws.rows(), earlier);
    for (Index k = 0; k < earlier; ++k) values.col(k) = draws.col(step.points[k]);
    Matrix loadings = covariance.bottomLeftCorner(own, earlier);
    solve_right(transposed(whiten_earlier(covariance, variance, values)), loadings);

    Matrix rest = covariance.bottomRightCorner(own, own);
    add_square(-1, loadings, rest);
    mirror_lower(rest);
    Matrix fresh(own, draws.rows());
    normal(fresh);
    multiply_left(jittered_root(std::move(rest), variance.tail(own)), fresh);
    add_product(1, loadings, transposed(values), fresh);
    for (Index k = 0; k < own; ++k) draws.col(step.points[earlier + k]) = fresh.row(k);
  }
  return draws.bottomRows(count).transpose();
}

// Adds a nugget to the points of each of the `sites`.
void add_nuggets(const Matrix& nugget, const Points& at, const Indices& sites,
                 const NormalSource& normal, Matrix& draws) {
  Indices outputs;
  Matrix root;
  Matrix z;
  for (const Index s : sites) {
    const Indices own(at.output.begin() + at.first[s], at.output.begin() + at.first[s + 1]);
    if (own != outputs) {
      outputs = own;
      const Matrix block = take_rows(take_rows(nugget, own).transpose(), own);
      root = jittered_root(block, block.diagonal());
      z.resize(length(own), draws.cols());
    }
    normal(z);
    add_product(1, root, z, draws.middleRows(at.first[s], length(own)));
  }
}

}  // namespace

Matrix jittered_root(Matrix covariance, const Vector& prior_variance) {
  const Vector variances = covariance.diagonal();
  bool is_spoilt = false;
  with_jitter(prior_variance, [&](const Vector& jitter) {
    if (std::exchange(is_spoilt, true)) {
      // The upper triangle still holds what the failed attempt overwrote.
      covariance.transposeInPlace();
      mirror_lower(covariance);
    }
    covariance.diagonal() = variances + jitter;
    return cholesky(covariance);
  });
  covariance.triangularView<Eigen::StrictlyUpper>().setZero();
  return covariance;
}

Matrix Solver::draw(const Points& at, const Index count, const NormalSource& normal) {
  if (at.size() <= kMostDrawnExactly) return draw_from(covariance(at), at, count, normal);
  const Covariance& prior = system().covariance;
  if (needs_tree(prior, at)) {
    Vector variance = clamp_rounding(predict(at).variance, system(), at);
    return vecchia::Joint(system(), points(), at, std::move(variance), kDrawResolution)
        .draw(count, normal);
  }
  const Structure& structure = *prior.structure;
  // A new sample's nugget is drawn apart, as it would hide the signal from later steps.
  const std::optional<Nugget> nugget = Nugget::of(structure, points());
  Points signal = at;
  Indices new_samples;
  for (Index s = 0; nugget && s < at.n_sites(); ++s) {
    double& number = signal.sites(s, structure.replicate_column);
    if (number == kNoSample || points().find_site(at, s, structure) >= 0) continue;
    number = kNoSample;
    new_samples.push_back(s);
  }
  signal = Points(signal.written_out(structure), structure);

  Indices distinct;
  Indices source(at.size());
  for (Index i = 0; i < signal.size(); ++i) {
    const bool is_repeat =
        i > 0 && signal.site[i] == signal.site[i - 1] && signal.output[i] == signal.output[i - 1];
    if (!is_repeat) distinct.push_back(i);
    source[signal.row[i]] = length(distinct) - 1;
  }
  Matrix draws =
      take_rows(draw_in_steps(*this, prior, signal.subset(distinct), count, normal), source);
  if (nugget) add_nuggets(nugget->matrix(prior.parameters), at, new_samples, normal, draws);
  return draws;
}

Matrix Solver::draw_from(Matrix covariance, const Points& at, const Index count,
                         const NormalSource& normal) const {
  Matrix draws(at.size(), count);
  normal(draws);
  multiply_left(jittered_root(std::move(covariance), prior_variance(system().covariance, at)),
                draws);
  return draws;
}

Matrix draw_with_jitter(const Vector& prior_variance, const Index count, const NormalSource& normal,
                        const Colouring& colour) {
  Matrix draws(prior_variance.size(), count);
  normal(draws);
  return with_jitter(prior_variance, [&](const Vector& jitter) { return colour(jitter, draws); });
}

}  // namespace coregp
