#include "solvers/vecchia/cuts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "linalg/session.h"

namespace coregp::vecchia {
namespace {

// Of two choices as good as each other but for rounding, the first must win on every processor.
constexpr double kClearlyMore = 1.001;
constexpr Index kPatchSize = 600;

// Of sorted positions: the first above the cut.
Index sparsest_place(const Vector& x, const double share) {
  const Index n = x.size();
  const Index window = n / 32;
  Index best = 0;
  double highest = 0;
  for (Index i = 1; i < n; ++i) {
    if (x[i] == x[i - 1]) continue;
    const double gap =
        x[i] - x[i - 1] + x[std::min(i + window, n - 1)] - x[std::max<Index>(i - 1 - window, 0)];
    const double below = static_cast<double>(i) / static_cast<double>(n);
    const double evenness = std::min(below / share, (1 - below) / (1 - share));
    const double score = gap * evenness * evenness * evenness;
    if (best == 0 || score > kClearlyMore * highest) {
      best = i;
      highest = score;
    }
  }
  return best;
}

}  // namespace

Cut cut_in_two(const Space& space, const Points& points, const Indices& members,
               const double share) {
  Cut cut{0, HUGE_VAL, {}, {}};
  Vector along;
  double widest = 0;
  for (const Index column : space.columns()) {
    Vector x(length(members));
    for (Index k = 0; k < x.size(); ++k) x[k] = space.position(points, members[k], column);
    if (x.minCoeff() == x.maxCoeff()) continue;
    const double spread = column == space.group_column()
                              ? HUGE_VAL
                              : space.rate(column) * (x.array() - x.mean()).abs().sum();
    if (along.size() > 0 && !(spread > kClearlyMore * widest)) continue;
    widest = spread;
    cut.column = column;
    along = std::move(x);
  }
  if (along.size() == 0) {
    const auto middle = members.begin() + length(members) / 2;
    return {0, HUGE_VAL, {members.begin(), middle}, {middle, members.end()}};
  }
  Vector sorted = along;
  std::sort(sorted.data(), sorted.data() + sorted.size());
  const Index above = sparsest_place(sorted, share);
  const double midway = sorted[above - 1] / 2 + sorted[above] / 2;
  cut.position = sorted[above - 1] < midway && midway < sorted[above] ? midway : sorted[above - 1];
  for (Index k = 0; k < along.size(); ++k)
    (along[k] > cut.position ? cut.upper : cut.lower).push_back(members[k]);
  return cut;
}

// Cells are taken at even intervals along the tree's order, and so from all over.
Indices in_patches(const Space& space, const Points& points, const double share) {
  std::vector<Indices> cells(1, Indices(points.size()));
  std::iota(cells[0].begin(), cells[0].end(), 0);
  Indices result;
  for (Index n_passed = 0; !cells.empty();) {
    check_interrupt();
    const Indices members = std::move(cells.back());
    cells.pop_back();
    if (length(members) > kPatchSize) {
      Cut cut = cut_in_two(space, points, members, 0.5);
      cells.push_back(std::move(cut.lower));
      cells.push_back(std::move(cut.upper));
      continue;
    }
    n_passed += length(members);
    if (static_cast<double>(2 * length(result) + length(members)) <
        2 * share * static_cast<double>(n_passed)) {
      result.insert(result.end(), members.begin(), members.end());
    }
  }
  return result;
}

}  // namespace coregp::vecchia
