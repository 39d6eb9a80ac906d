#include "solvers/vecchia/tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/products.h"
#include "solvers/vecchia/clique.h"
#include "solvers/vecchia/cuts.h"
#include "solvers/vecchia/pivoting.h"
#include "solvers/vecchia/sample.h"

namespace coregp::vecchia {
namespace {

// At level 0 and for each further level: the tolerance, as in Stop, and the most knots of a cell's
// own, in cube roots of its size. The work on a cell grows as the cube of its knots, so each depth
// of the tree then takes linear time.
constexpr double kTolerance = 1;
constexpr double kToleranceStep = 0.3;
constexpr double kAllowance = 3.3;
constexpr double kAllowanceStep = 1.5;
// A knot that is dropped is lost to all within the cell, so the cell is slow to drop one.
constexpr double kInheritedTolerance = 0.05;
constexpr double kInheritedAllowance = 3;

Residual prior_residual(const Covariance& component, const Points& rows, const Index first,
                        const Index divide, const Points& candidates) {
  Residual result{
      first, divide, Matrix(rows.size(), candidates.size()), prior_variance(component, rows), {}};
  fill_covariance(component, rows, candidates, Part::whole, result.columns);
  result.knot_noise = kKnotNoise * result.variance;
  return result;
}

class Builder {
 public:
  Builder(const Tree& tree, const Covariance& covariance, const Points& points, const Vector& noise)
      : space_(tree.space),
        resolution_(tree.resolution),
        components_(tree.components.at(covariance.parameters)),
        points_(points),
        sampler_(space_, points, noise, covariance.structure->n_outputs),
        tolerance_(kTolerance * std::pow(kToleranceStep, resolution_.level)) {}

  // For a cell that has only its points so far.
  void grow(Cell& cell) const {
    cell.knots.resize(components_.size());
    const Region region = Region::of(cell, points_.sites.cols());
    if (cell.parent != nullptr) inherit(cell, region);
    // Cutting a cell that has nearly as many knots as points would save nothing.
    if (cell.size <= std::max(resolution_.leaf_size, 2 * cell.n_knots())) return;
    // Each level cuts elsewhere than the last, so that comparing them shows what their cuts lose.
    Cut cut = cut_in_two(space_, points_, cell.points, resolution_.level % 2 == 0 ? 0.46 : 0.54);
    separate(cell, region, cut);
    cell.column = cut.column;
    cell.cut = cut.position;
    cell.points = Indices();
    for (Indices* points : {&cut.lower, &cut.upper}) {
      Cell& part = cell.parts.emplace_back();
      part.parent = &cell;
      part.size = length(*points);
      part.points = std::move(*points);
    }
  }

 private:
  double allowance(const Cell& cell) const {
    return kAllowance * std::pow(kAllowanceStep, resolution_.level) *
           std::cbrt(static_cast<double>(cell.size));
  }

  // Keeps those of the parent's knots that tell about the cell.
  void inherit(Cell& cell, const Region& region) const {
    const std::vector<Knots>& offered = cell.parent->knots;
    Sample sample = sampler_.data(region, cell.points, static_cast<double>(cell.parent->n_knots()));
    sample.append(sampler_.probes(region, cell.points, sample.size()));
    std::vector<Residual> residuals;
    for (Index q = 0; q < length(components_); ++q) {
      const Points knots = points_.subset(offered[q].points);
      Points rows = knots;
      rows.append(sample.points);
      residuals.push_back(prior_residual(components_[q], rows, 0, knots.size(), knots));
    }
    const Stop stop{kInheritedTolerance * tolerance_, Indices(components_.size()),
                    static_cast<Index>(kInheritedAllowance * allowance(cell))};
    std::vector<Indices> chosen = choose_pivots(std::move(residuals), sample, stop);
    for (Index q = 0; q < length(components_); ++q) {
      for (const Index k : chosen[q]) cell.knots[q].points.push_back(offered[q].points[k]);
      cell.knots[q].inherited = std::move(chosen[q]);
    }
  }

  // Adds knots until the two sides of the cut are all but independent given them. A sample that
  // gives many was too small to show all the dependence, and a larger one follows.
  void separate(Cell& cell, const Region& region, const Cut& cut) const {
    const Index n_inherited = cell.n_knots();
    Stop stop{tolerance_, Indices(components_.size()), static_cast<Index>(allowance(cell))};
    double n_near = std::min(std::sqrt(static_cast<double>(cell.size)), allowance(cell));
    const auto side = [&](const Region& whole, const bool is_upper) {
      return whole.part(cut.column, cut.position, is_upper);
    };
    const Region everywhere = Region::all(points_.sites.cols());
    for (bool is_enough = false; !is_enough; n_near *= 2) {
      const Sample lower = sampler_.data(side(everywhere, false), cut.lower, n_near);
      const Sample upper = sampler_.data(side(everywhere, true), cut.upper, n_near);
      const Index n_data = lower.size() + upper.size();
      Sample sample = sampler_.probes(side(region, false), cut.lower, lower.size());
      const Index first = sample.size();
      sample.append(lower);
      sample.append(upper);
      sample.append(sampler_.probes(side(region, true), cut.upper, upper.size()));

      const Index before = cell.n_knots();
      add_knots(cell, sample,
                {first, first + lower.size(), first + n_data, std::isfinite(cut.position)}, stop);
      for (Index q = 0; q < length(components_); ++q) stop.n_earlier[q] = cell.knots[q].n_own();
      is_enough = cell.n_knots() - n_inherited == stop.most || n_data == cell.size ||
                  3 * (cell.n_knots() - before) <= n_data;
    }
  }

  // Where in a sample the data start, the upper side starts, and the data end.
  struct Layout {
    Index first;
    Index divide;
    Index end;
    bool parts_sites;  // whether no site is on both sides, so that white noise needs no knots
  };

  void add_knots(Cell& cell, const Sample& sample, const Layout& layout, const Stop& stop) const {
    const Points candidates = sample.points.range(layout.first, layout.end - layout.first);
    std::vector<Residual> residuals;
    for (Index q = 0; q < length(components_); ++q) {
      const Covariance& component = components_[q];
      if (layout.parts_sites &&
          component.structure->is_white(component.structure->terms[0].input)) {
        residuals.push_back(prior_residual(component, sample.points, 0, 0, points_.subset({})));
        continue;
      }
      Residual& residual = residuals.emplace_back(
          prior_residual(component, sample.points, layout.first, layout.divide, candidates));
      const Points knots = points_.subset(cell.knots[q].points);
      const Matrix loadings =
          loadings_on(component, knots, knot_factor(component, knots), sample.points);
      add_product(-1, loadings, transposed(loadings.middleRows(layout.first, candidates.size())),
                  residual.columns);
      residual.variance -= loadings.rowwise().squaredNorm();
    }
    const std::vector<Indices> chosen = choose_pivots(std::move(residuals), sample, stop);
    for (Index q = 0; q < length(components_); ++q) {
      for (const Index k : chosen[q])
        cell.knots[q].points.push_back(sample.points.row[layout.first + k]);
    }
  }

  const Space& space_;
  const Resolution resolution_;
  const std::vector<Covariance> components_;
  const Points& points_;
  const Sampler sampler_;
  const double tolerance_;
};

}  // namespace

Tree::Tree(const Covariance& covariance, const Points& points, const Vector& noise,
           const Resolution& resolution)
    : resolution(resolution), components(*covariance.structure), space(covariance, points) {
  root_.size = points.size();
  root_.points.resize(points.size());
  std::iota(root_.points.begin(), root_.points.end(), 0);
  const Vector positive = noise.cwiseAbs().cwiseMax(1e-100).cwiseMin(1e100);
  const Builder builder(*this, covariance, points, positive);
  const auto grow = [&](Cell& cell) {
    builder.grow(cell);
    return true;
  };
  walk(root_, grow, [](const Cell&) {});
  number(root_);
}

void Tree::number(Cell& cell) {
  cell.id = length(cells_);
  cells_.push_back(&cell);
  for (Cell& part : cell.parts) number(part);
}

const Cell& Tree::leaf_at(const Points& points, const Index i) const {
  const Cell* cell = &root_;
  while (!cell->is_leaf())
    cell = &cell->parts[space.position(points, i, cell->column) > cell->cut ? 1 : 0];
  return *cell;
}

double Tree::flops() const {
  double total = 0;
  for (const Cell* cell : cells_) {
    const Index size = cell->n_knots() + length(cell->points);
    total += flops_of(size, size, 4 * size) +
             3 * kFlopsPerEntry * flops_of(size, size, components.size());
  }
  return total;
}

}  // namespace coregp::vecchia
