#include "solvers/sequence.h"

#include <algorithm>
#include <set>

#include "kernels/layout.h"
#include "linalg/kd_tree.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// In sites.
struct Sizes {
  explicit Sizes(const Points& points) {
    const Index per_site = (points.size() + points.n_sites() - 1) / points.n_sites();
    earlier = std::max<Index>({320 / per_site, std::min<Index>(32, 1500 / per_site), 3});
    own = std::max(320 / per_site, earlier / 2);
    first = std::max(2048 / per_site, earlier);
  }

  Index first;    // in the first step
  Index own;      // in any other
  Index earlier;  // that it is conditioned on
};

// The sites in the order of drawing, and where each step starts in it.
struct Schedule {
  Schedule(const Matrix& layout, const Sizes& sizes) {
    // Each level has four times the sites of the one before.
    constexpr int kDepthsPerLevel = 2;
    const KdTree tree(layout, KdTree::Cut::median);
    const std::vector<int> depths = tree.depths();
    int top = 0;
    while (Index{2} << top <= sizes.first) ++top;
    std::vector<Indices> levels(1);
    for (const Index s : tree.sweep()) {
      const Index level = std::max(depths[s] - top + kDepthsPerLevel - 1, 0) / kDepthsPerLevel;
      if (level >= length(levels)) levels.resize(level + 1);
      levels[level].push_back(s);
    }
    for (const Indices& level : levels) {
      const Index count = order.empty() ? 1 : (length(level) + sizes.own - 1) / sizes.own;
      for (Index k = 0; k < count; ++k) starts.push_back(length(order) + k * length(level) / count);
      order.insert(order.end(), level.begin(), level.end());
    }
    starts.push_back(length(order));
  }

  Indices order;
  Indices starts;
};

// Searches among the earlier sites, by their places in the schedule.
struct Search {
  Search(const Matrix& unordered, const Indices& order)
      : layout(take_rows(unordered.transpose(), order).transpose()), trees(layout) {}

  Matrix layout;
  NearestNeighbours trees;
};

// The nearest earlier site of some of those from `start` up to `end`, then their second nearest,
// and so on until there are `count`.
Indices nearest_earlier(const std::vector<Search>& searches, const Index start, const Index end,
                        const Index count) {
  constexpr Index kQueries = 32;
  const Index queries = std::min(kQueries, end - start);
  const Index depth = count / 2 + 1;
  std::vector<Indices> lists;
  for (Index k = 0; start > 0 && k < queries; ++k) {
    const Index site = start + k * (end - start) / queries;
    for (const Search& search : searches) {
      lists.push_back(search.trees.nearest(search.layout.col(site).data(), depth, start));
    }
  }
  std::set<Index> found;
  for (Index rank = 0; rank < depth && length(found) < count; ++rank) {
    for (const Indices& list : lists) {
      if (rank < length(list)) found.insert(list[rank]);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace

std::vector<Step> coarse_to_fine(const Covariance& covariance, const Points& points) {
  const Sizes sizes(points);
  const Matrix together = layout_of(covariance, points.sites, Groups::ignored);
  const Matrix apart = layout_of(covariance, points.sites, Groups::far_apart);
  const Schedule schedule(together, sizes);
  // A site depends on those near it in its own group, and on those of others at the same place.
  std::vector<Search> searches;
  searches.emplace_back(together, schedule.order);
  if (apart.rows() != together.rows() || apart != together)
    searches.emplace_back(apart, schedule.order);

  std::vector<Step> steps(schedule.starts.size() - 1);
  parallel_for(length(steps), [&](const Index k, int) {
    Step& step = steps[k];
    const auto add = [&](const Index place) {
      const Index s = schedule.order[place];
      for (Index i = points.first[s]; i < points.first[s + 1]; ++i) step.points.push_back(i);
    };
    const Index start = schedule.starts[k];
    const Index end = schedule.starts[k + 1];
    for (const Index place :
         nearest_earlier(searches, start, end, sizes.earlier * length(searches)))
      add(place);
    step.n_earlier = length(step.points);
    for (Index place = start; place < end; ++place) add(place);
  });
  return steps;
}

}  // namespace coregp
