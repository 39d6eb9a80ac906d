// Of two points equally near, a search keeps the one that it meets first. Saved fits find their
// neighbours again, so on a lattice a change in the cuts would change their predictions.
#include "linalg/kd_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/session.h"

namespace coregp {
namespace {

constexpr Index kLeafSize = 16;
constexpr Index kSmallestTree = 64;
constexpr double kNearlyLongest = 1 - 1e-5;

}  // namespace

KdTree::KdTree(Matrix coordinates, const Cut cut)
    : cut_(cut), coordinates_(std::move(coordinates)), points_(coordinates_.cols()) {
  if (points_.empty()) return;
  std::iota(points_.begin(), points_.end(), 0);
  const Cell whole{0, length(points_)};
  box_ = box_of(whole);
  add_cell(whole, box_);
}

KdTree::Box KdTree::box_of(const Cell& cell) const {
  Box box{coordinates_.col(cell.start), coordinates_.col(cell.start)};
  for (Index i = cell.start + 1; i < cell.start + cell.size; ++i) {
    for (Index d = 0; d < coordinates_.rows(); ++d) {
      box.low[d] = std::min(box.low[d], coordinates_(d, i));
      box.high[d] = std::max(box.high[d], coordinates_(d, i));
    }
  }
  return box;
}

// `region` is the part of space that the cuts so far have left to the cell.
void KdTree::add_cell(Cell cell, const Box& region) {
  const Index place = length(cells_);
  cells_.push_back(cell);
  if (cell.size <= (cut_ == Cut::median ? 1 : kLeafSize)) return;
  if (cell.size > 10000) check_interrupt();

  const Box box = box_of(cell);
  Eigen::ArrayXd spread = box.high - box.low;
  if (cut_ == Cut::sliding_midpoint) {
    const Eigen::ArrayXd sides = region.high - region.low;
    spread = (sides > kNearlyLongest * sides.maxCoeff()).select(spread, -1);
  }
  spread.maxCoeff(&cell.side);
  const auto along = coordinates_.row(cell.side).segment(cell.start, cell.size);
  const double middle = std::clamp((region.low[cell.side] + region.high[cell.side]) / 2,
                                   box.low[cell.side], box.high[cell.side]);

  Indices order(cell.size);
  std::iota(order.begin(), order.end(), 0);
  auto upper = order.begin() + cell.size / 2;
  if (cut_ == Cut::median) {
    const auto key = [&](const Index i) { return std::pair(along[i], points_[cell.start + i]); };
    std::nth_element(order.begin(), upper, order.end(),
                     [&](const Index i, const Index j) { return key(i) < key(j); });
  } else {
    // Points right on the cut go wherever they even out the parts.
    const auto on = std::partition(order.begin(), order.end(),
                                   [&](const Index i) { return along[i] < middle; });
    const auto above =
        std::partition(on, order.end(), [&](const Index i) { return along[i] == middle; });
    upper = std::clamp(upper, on, above);
  }
  const Index n_lower = upper - order.begin();
  move_points(cell, order);
  cell.edge[0] = along.head(n_lower).maxCoeff();
  cell.edge[1] = along.tail(cell.size - n_lower).minCoeff();

  Box part = region;
  part.high[cell.side] = middle;
  add_cell({cell.start, n_lower}, part);
  cell.upper = length(cells_);
  cells_[place] = cell;
  part = region;
  part.low[cell.side] = middle;
  add_cell({cell.start + n_lower, cell.size - n_lower}, part);
}

void KdTree::move_points(const Cell& cell, const Indices& order) {
  const Matrix coordinates = coordinates_.middleCols(cell.start, cell.size);
  const Indices points(points_.begin() + cell.start, points_.begin() + cell.start + cell.size);
  for (Index i = 0; i < cell.size; ++i) {
    points_[cell.start + i] = points[order[i]];
    coordinates_.col(cell.start + i) = coordinates.col(order[i]);
  }
}

std::vector<int> KdTree::depths() const {
  std::vector<int> result(points_.size(), -1);
  std::vector<int> cell_depths(cells_.size(), 0);
  for (Index k = 0; k < length(cells_); ++k) {
    const Cell& cell = cells_[k];
    if (cell.upper > 0) cell_depths[k + 1] = cell_depths[cell.upper] = cell_depths[k] + 1;
    const auto begin = points_.begin() + cell.start;
    if (std::any_of(begin, begin + cell.size, [&](const Index i) { return result[i] >= 0; })) {
      continue;
    }
    const Box box = box_of(cell);
    std::pair<double, Index> central(HUGE_VAL, *begin);
    for (Index i = 0; i < cell.size; ++i) {
      const auto twice_offset = 2 * coordinates_.col(cell.start + i) - box.low - box.high;
      central = std::min(central, {twice_offset.squaredNorm(), begin[i]});
    }
    result[central.second] = cell_depths[k];
  }
  return result;
}

// Visits the query's own part of a cell first, and the other only if it could hold a nearer point.
// All distances are squared.
class KdTree::Search {
 public:
  Search(const KdTree& tree, const double* query, const Index count, const Index limit)
      : tree_(tree),
        query_(query, tree.coordinates_.rows()),
        limit_(limit),
        gaps_((tree.box_.low - query_).cwiseMax(query_ - tree.box_.high).cwiseMax(0).cwiseAbs2()),
        // An exact search visits nearly every point once there are many dimensions.
        slack_(1 + static_cast<double>(std::clamp<Index>(gaps_.size() - 4, 0, 24)) / 2),
        found_(count, {HUGE_VAL, -1}) {
    visit(0, gaps_.sum());
  }

  Indices points() const {
    Indices result(n_found_);
    for (Index k = 0; k < n_found_; ++k) result[k] = found_[k].point;
    return result;
  }

 private:
  // No point of the cell is nearer than `bound`, the sum of the gaps.
  void visit(const Index place, const double bound) {
    const Cell& cell = tree_.cells_[place];
    if (cell.upper == 0) return scan(cell);
    const double beyond[2] = {query_[cell.side] - cell.edge[0], cell.edge[1] - query_[cell.side]};
    const bool is_lower = beyond[0] < beyond[1];
    visit(is_lower ? place + 1 : cell.upper, bound);
    const double gap = is_lower ? beyond[1] * beyond[1] : beyond[0] * beyond[0];
    const double outer_gap = std::exchange(gaps_[cell.side], gap);
    const double other_bound = bound + gap - outer_gap;
    const double farthest = found_.back().distance;
    if (farthest > 0 && slack_ * other_bound <= farthest) {
      visit(is_lower ? cell.upper : place + 1, other_bound);
    }
    gaps_[cell.side] = outer_gap;
  }

  void scan(const Cell& cell) {
    for (Index i = cell.start; i < cell.start + cell.size; ++i) {
      const double* x = &tree_.coordinates_(0, i);
      double distance = 0;
      for (Index d = 0; d < query_.size(); ++d) distance += (x[d] - query_[d]) * (x[d] - query_[d]);
      if (!(distance < found_.back().distance) || tree_.points_[i] >= limit_) continue;
      n_found_ = std::min(n_found_ + 1, length(found_));
      Index k = n_found_ - 1;
      for (; k > 0 && distance < found_[k - 1].distance; --k) found_[k] = found_[k - 1];
      found_[k] = {distance, tree_.points_[i]};
    }
  }

  struct Neighbour {
    double distance;
    Index point;
  };

  const KdTree& tree_;
  const Eigen::Map<const Vector> query_;
  const Index limit_;
  Vector gaps_;  // from the query to the current cell, along each side
  const double slack_;
  std::vector<Neighbour> found_;  // nearest first
  Index n_found_ = 0;
};

Indices KdTree::nearest(const double* query, Index count, const Index limit) const {
  count = std::min({count, limit, length(points_)});
  return count > 0 ? Search(*this, query, count, limit).points() : Indices();
}

NearestNeighbours::NearestNeighbours(const Matrix& coordinates) {
  Indices sizes{coordinates.cols()};
  while (sizes.back() > kSmallestTree) sizes.push_back(sizes.back() / 2);
  trees_.resize(sizes.size(), KdTree(Matrix(), KdTree::Cut::sliding_midpoint));
  parallel_for(length(sizes), 1e3 * static_cast<double>(coordinates.size()),
               [&](const Index k, int) {
                 trees_[k] = KdTree(coordinates.leftCols(sizes[k]), KdTree::Cut::sliding_midpoint);
               });
}

Indices NearestNeighbours::nearest(const double* query, const Index count,
                                   const Index limit) const {
  const auto is_enough = [&](const KdTree& tree) { return length(tree.sweep()) >= limit; };
  return std::find_if(trees_.rbegin(), trees_.rend() - 1, is_enough)->nearest(query, count, limit);
}

}  // namespace coregp
