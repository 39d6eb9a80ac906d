#include "linalg/nearest.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <nanoflann.hpp>
#include <utility>

#include "linalg/session.h"

namespace coregp {
namespace {

// The interfaces that nanoflann asks for.
struct Cloud {
  const double* coordinates;
  std::size_t dimensions;
  std::size_t size;

  std::size_t kdtree_get_point_count() const { return size; }
  double kdtree_get_pt(const std::size_t i, const std::size_t d) const {
    return coordinates[i * dimensions + d];
  }
  template <typename Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

class Nearest {
 public:
  Nearest(const Index count, const Index limit) : count_(count), limit_(limit) {
    found.reserve(count + 1);
  }

  bool full() const { return length(found) == count_; }
  double worstDist() const {
    return full() ? found.back().first : std::numeric_limits<double>::max();
  }
  bool addPoint(const double distance, const Index index) {
    if (index >= limit_ || distance >= worstDist()) return true;
    if (!full()) found.emplace_back();
    Index i = length(found) - 1;
    for (; i > 0 && found[i - 1].first > distance; --i) found[i] = found[i - 1];
    found[i] = {distance, index};
    // Nothing can be nearer than a full set of coincident points.
    return worstDist() > 0;
  }

  std::vector<std::pair<double, Index>> found;

 private:
  const Index count_;
  const Index limit_;
};

constexpr Index kSmallestTree = 64;

}  // namespace

struct NearestNeighbours::Tree {
  explicit Tree(const Cloud& points)
      : cloud(points), index(static_cast<int>(points.dimensions), cloud, {16}) {}

  const Cloud cloud;
  const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud>
      index;
};

NearestNeighbours::NearestNeighbours(Matrix coordinates) : coordinates_(std::move(coordinates)) {
  std::vector<std::size_t> sizes{static_cast<std::size_t>(coordinates_.cols())};
  while (sizes.back() > kSmallestTree) sizes.push_back(sizes.back() / 2);
  trees_.resize(sizes.size());
  parallel_for(
      length(sizes), 1e3 * static_cast<double>(coordinates_.size()), [&](const Index k, int) {
        trees_[k] = std::make_unique<Tree>(
            Cloud{coordinates_.data(), static_cast<std::size_t>(coordinates_.rows()), sizes[k]});
      });
}

NearestNeighbours::NearestNeighbours(NearestNeighbours&&) noexcept = default;
NearestNeighbours::~NearestNeighbours() = default;

Indices NearestNeighbours::find(const double* query, const Index count, const Index limit) const {
  if (std::min(count, limit) <= 0) return {};
  const auto tree = std::find_if(trees_.rbegin(), trees_.rend() - 1, [&](const auto& candidate) {
    return static_cast<Index>(candidate->cloud.size) >= limit;
  });
  // An exact search visits nearly every point once there are many dimensions.
  const auto slack = static_cast<float>(std::clamp<Index>(coordinates_.rows() - 4, 0, 24)) / 2;
  Nearest nearest(std::min(count, limit), limit);
  (*tree)->index.findNeighbors(nearest, query, nanoflann::SearchParameters(slack));
  Indices result;
  result.reserve(nearest.found.size());
  for (const auto& entry : nearest.found) result.push_back(entry.second);
  return result;
}

}  // namespace coregp
