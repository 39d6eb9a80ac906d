#include "solvers/stations/network.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace coregp::stations {

std::vector<Epoch> epochs_of(const Points& points, const Index time_column) {
  const auto time = [&](const Index i) { return points.sites(points.site[i], time_column); };
  const auto is_earlier = [&](const Index a, const Index b) { return time(a) < time(b); };
  Indices order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), is_earlier);
  std::vector<Epoch> epochs;
  for (auto begin = order.begin(); begin != order.end();) {
    const auto end = std::upper_bound(begin, order.end(), *begin, is_earlier);
    epochs.push_back({time(*begin), points.subset({begin, end})});
    begin = end;
  }
  return epochs;
}

Series::Series(const Separable& part, const Points& data) : of_point(data.size()) {
  const Structure& structure = part.space.structure;
  Matrix x = take_rows(data.sites, data.site);
  for (Index i = 0; i < data.size() && structure.output_column >= 0; ++i) {
    x(i, structure.output_column) = static_cast<double>(data.output[i] + 1);
  }
  const Points all(x, structure);
  Indices leaders;
  for (Index i = 0; i < all.size(); ++i) {
    if (i == 0 || all.site[i] != all.site[i - 1] || all.output[i] != all.output[i - 1]) {
      leaders.push_back(i);
    }
    of_point[all.row[i]] = length(leaders) - 1;
  }
  points = all.subset(leaders);
}

Network::Network(Separation form, const Points& data)
    : separation(std::move(form)), epochs(epochs_of(data, separation.time_column)) {
  for (const Separable& part : separation.parts) series.emplace_back(part, data);
}

}  // namespace coregp::stations
