#include "solvers/vecchia/halo.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "solvers/vecchia/region.h"

namespace coregp::vecchia {
namespace {

// A leaf with many knots depends much on the outside. Its halo has this many more points for each.
constexpr Index kPointsPerKnot = 3;

// Distances are squared, and are to the leaf's region.
class Search {
 public:
  Search(const Tree& tree, const Points& points, const Vector& noise, const Cell& leaf)
      : space_(tree.space),
        points_(points),
        noise_(noise),
        leaf_(leaf),
        region_(Region::of(leaf, points.sites.cols())),
        count_(tree.resolution.leaf_size + kPointsPerKnot * leaf.n_knots()) {
    visit(tree.root(), Region::all(points.sites.cols()));
  }

  std::priority_queue<std::pair<float, Index>> found;  // the farthest on top

 private:
  // To a box, whose sides along a column are ends(column). In single precision, so that rounding
  // does not decide between points equally far.
  template <typename Ends>
  float distance(const Ends& ends) const {
    double total = 0;
    for (const Index d : space_.columns()) {
      const auto [low, high] = ends(d);
      const double gap =
          space_.rate(d) * std::max({0.0, low - region_.high[d], region_.low[d] - high});
      total += gap * gap;
    }
    return static_cast<float>(std::min(total, 1e30));
  }

  bool is_wanted(const float distance) const {
    return length(found) < count_ || distance < found.top().first;
  }

  void visit(const Cell& cell, const Region& region) {
    const auto sides = [&](const Index d) { return std::pair(region.low[d], region.high[d]); };
    if (&cell == &leaf_ || !is_wanted(distance(sides))) return;
    for (const Index i : cell.points) {
      const float own = distance([&](const Index d) {
        const double x = space_.position(points_, i, d);
        return std::pair(x, x);
      });
      if (noise_[i] < 0 || !is_wanted(own)) continue;
      if (length(found) == count_) found.pop();
      found.emplace(own, i);
    }
    if (cell.is_leaf()) return;
    const bool is_above = region_.low[cell.column] >= cell.cut;
    for (const bool is_upper : {is_above, !is_above}) {
      visit(cell.parts[is_upper ? 1 : 0], region.part(cell.column, cell.cut, is_upper));
    }
  }

  const Space& space_;
  const Points& points_;
  const Vector& noise_;
  const Cell& leaf_;
  const Region region_;
  const Index count_;
};

}  // namespace

Indices with_halo(const Tree& tree, const Points& points, const Vector& noise, const Cell& leaf) {
  Search search(tree, points, noise, leaf);
  Indices result = leaf.points;
  for (; !search.found.empty(); search.found.pop()) result.push_back(search.found.top().second);
  std::sort(result.begin(), result.end());
  return result;
}

}  // namespace coregp::vecchia
