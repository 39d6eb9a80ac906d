#include "linalg/kd_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "linalg/session.h"

namespace coregp {
namespace {

struct Box {
  explicit Box(const ConstMatrixView& coordinates) : low(coordinates.col(0)), high(low) {
    for (Index i = 1; i < coordinates.cols(); ++i) {
      for (Index d = 0; d < low.size(); ++d) {
        low[d] = std::min(low[d], coordinates(d, i));
        high[d] = std::max(high[d], coordinates(d, i));
      }
    }
  }

  Vector low;
  Vector high;
};

}  // namespace

KdTree::KdTree(Matrix coordinates, const Index leaf_size)
    : leaf_size_(leaf_size),
      coordinates_(std::move(coordinates)),
      points_(coordinates_.cols()),
      splits_(split_index({length(points_), 0}) + 1) {
  std::iota(points_.begin(), points_.end(), 0);
  if (!points_.empty()) build({0, length(points_)});
}

// Returns the cell's first point in the list.
Index KdTree::build(const Cell cell) {
  if (cell.size <= leaf_size_) {
    if (cell.size > 1) sort_cell(cell, -1);
    return points_[cell.start];
  }
  if (cell.size > 10000) check_interrupt();
  Split& split = splits_[split_index(cell)];
  const Box box(coordinates_.middleCols(cell.start, cell.size));
  (box.high - box.low).maxCoeff(&split.side);
  sort_cell(cell, split.side);
  split.edge[0] = coordinates_.row(split.side).segment(cell.start, cell.size / 2).maxCoeff();
  split.edge[1] = coordinates_(split.side, cell.half(1).start);
  parallel_for(2, 1e3 * static_cast<double>(cell.size),
               [&](const Index upper, int) { split.earliest[upper] = build(cell.half(upper)); });
  return std::min(split.earliest[0], split.earliest[1]);
}

// Parts the points at their median on one side. Without a side (-1), puts them in the list's order.
void KdTree::sort_cell(const Cell cell, const Index side) {
  auto own = coordinates_.middleCols(cell.start, cell.size);
  const Matrix before = own;
  std::vector<std::tuple<double, Index, Index>> keys(cell.size);
  for (Index i = 0; i < cell.size; ++i) {
    keys[i] = {side < 0 ? 0 : own(side, i), points_[cell.start + i], i};
  }
  if (side < 0) {
    std::sort(keys.begin(), keys.end());
  } else {
    std::nth_element(keys.begin(), keys.begin() + cell.size / 2, keys.end());
  }
  for (Index i = 0; i < cell.size; ++i) {
    points_[cell.start + i] = std::get<1>(keys[i]);
    own.col(i) = before.col(std::get<2>(keys[i]));
  }
}

std::vector<int> KdTree::depths() const {
  std::vector<int> result(points_.size(), -1);
  if (!points_.empty()) choose_central({0, length(points_)}, 0, result);
  return result;
}

void KdTree::choose_central(const Cell cell, const int depth, std::vector<int>& depths) const {
  const auto begin = points_.begin() + cell.start;
  if (std::none_of(begin, begin + cell.size, [&](const Index i) { return depths[i] >= 0; })) {
    const auto own = coordinates_.middleCols(cell.start, cell.size);
    const Box box(own);
    std::pair<double, Index> central(HUGE_VAL, *begin);
    for (Index i = 0; i < cell.size; ++i) {
      central = std::min(central, {(2 * own.col(i) - box.low - box.high).squaredNorm(), begin[i]});
    }
    depths[central.second] = depth;
  }
  if (cell.size <= leaf_size_) return;
  for (const Index upper : {0, 1}) choose_central(cell.half(upper), depth + 1, depths);
}

// Visits the query's own half of a cell first, and the other only if it could hold a nearer point.
// All distances are squared.
class KdTree::Search {
 public:
  using Candidate = std::pair<double, Index>;  // a distance and a point

  Search(const KdTree& tree, const double* query, const Index count, const Index limit)
      : tree_(tree),
        query_(query),
        limit_(limit),
        gaps_(tree.coordinates_.rows()),
        // An exact search visits nearly every point once there are many dimensions.
        slack_(1 + static_cast<double>(std::clamp<Index>(length(gaps_) - 4, 0, 24)) / 2),
        found_(count, {HUGE_VAL, limit}) {
    visit({0, length(tree.points_)}, 0);
  }

  Indices points() const {
    Indices result(n_found_);
    for (Index k = 0; k < n_found_; ++k) result[k] = found_[k].second;
    return result;
  }

 private:
  // No point of the cell is nearer than `bound`, the sum of the gaps.
  void visit(const Cell cell, const double bound) {
    if (cell.size <= tree_.leaf_size_) return scan(cell);
    const Split& split = tree_.splits_[tree_.split_index(cell)];
    const double x = query_[split.side];
    const auto own = static_cast<Index>(x - split.edge[0] > split.edge[1] - x);
    if (is_promising(bound, split.earliest[own])) visit(cell.half(own), bound);
    const Index other = 1 - own;
    const double outer_gap = gaps_[split.side];
    const double gap = (x - split.edge[other]) * (x - split.edge[other]);
    const double other_bound = bound + (gap - outer_gap);
    if (!is_promising(slack_ * other_bound, split.earliest[other])) return;
    gaps_[split.side] = gap;
    visit(cell.half(other), other_bound);
    gaps_[split.side] = outer_gap;
  }

  void scan(const Cell cell) {
    for (Index i = cell.start; i < cell.start + cell.size && tree_.points_[i] < limit_; ++i) {
      const double* x = &tree_.coordinates_(0, i);
      Candidate candidate(0, tree_.points_[i]);
      for (Index d = 0; d < length(gaps_); ++d) {
        candidate.first += (x[d] - query_[d]) * (x[d] - query_[d]);
      }
      if (!(candidate < found_.back())) continue;
      n_found_ = std::min(n_found_ + 1, length(found_));
      Index k = n_found_ - 1;
      for (; k > 0 && candidate < found_[k - 1]; --k) found_[k] = found_[k - 1];
      found_[k] = candidate;
    }
  }

  bool is_promising(const double bound, const Index earliest) const {
    return earliest < limit_ && Candidate(bound, earliest) < found_.back();
  }

  const KdTree& tree_;
  const double* const query_;
  const Index limit_;
  std::vector<double> gaps_;  // from the query to the current cell, along each side
  const double slack_;
  std::vector<Candidate> found_;  // nearest first
  Index n_found_ = 0;
};

Indices KdTree::nearest(const double* query, const Index count, const Index limit) const {
  if (std::min(count, limit) <= 0) return {};
  return Search(*this, query, std::min(count, limit), limit).points();
}

}  // namespace coregp
