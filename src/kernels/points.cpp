#include "kernels/points.h"

#include <algorithm>
#include <numeric>

#include "kernels/coregionalization.h"

namespace coregp {
namespace {

// Fills `first` and `site`, given whether each point opens a site; returns those that do.
template <typename Opens>
Indices group(Points& points, const Opens& opens_site) {
  points.site.resize(points.size());
  for (Index i = 0; i < points.size(); ++i) {
    if (i == 0 || opens_site(i)) points.first.push_back(i);
    points.site[i] = length(points.first) - 1;
  }
  Indices leaders = points.first;
  points.first.push_back(points.size());
  return leaders;
}

}  // namespace

Points::Points(const ConstMatrixView& x, const Structure& structure) {
  const Indices& columns = structure.site_columns;
  const auto output_of_row = [&](const Index i) {
    return structure.output_column < 0
               ? 0
               : output_at(x(i, structure.output_column), structure.n_outputs);
  };
  const auto first_difference = [&](const Index a, const Index b) {
    return std::find_if(columns.begin(), columns.end(),
                        [&](const Index d) { return x(a, d) != x(b, d); });
  };

  // The leading column travels with the index, so that most comparisons stay in the cache.
  std::vector<std::pair<double, Index>> keys(x.rows());
  for (Index i = 0; i < x.rows(); ++i) keys[i] = {columns.empty() ? 0 : x(i, columns[0]), i};
  std::stable_sort(keys.begin(), keys.end(), [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const auto d = first_difference(a.second, b.second);
    return d == columns.end() ? output_of_row(a.second) < output_of_row(b.second)
                              : x(a.second, *d) < x(b.second, *d);
  });

  row.reserve(keys.size());
  output.reserve(keys.size());
  for (const auto& key : keys) {
    row.push_back(key.second);
    output.push_back(output_of_row(key.second));
  }
  Indices leaders = group(
      *this, [&](const Index i) { return first_difference(row[i - 1], row[i]) != columns.end(); });
  for (Index& leader : leaders) leader = row[leader];
  sites = take_rows(x, leaders);
}

Points Points::subset(const Indices& points) const {
  Points result;
  result.row = points;
  for (const Index i : points) result.output.push_back(output[i]);
  Indices leaders =
      group(result, [&](const Index i) { return site[points[i - 1]] != site[points[i]]; });
  for (Index& leader : leaders) leader = site[points[leader]];
  result.sites = take_rows(sites, leaders);
  return result;
}

Points Points::range(const Index start, const Index count) const {
  Indices points(count);
  std::iota(points.begin(), points.end(), start);
  return subset(points);
}

void Points::append(const Points& more) {
  if (first.empty()) first = {0};
  for (Index s = 1; s <= more.n_sites(); ++s) first.push_back(size() + more.first[s]);
  for (const Index s : more.site) site.push_back(n_sites() + s);
  output.insert(output.end(), more.output.begin(), more.output.end());
  row.insert(row.end(), more.row.begin(), more.row.end());
  sites.conservativeResize(n_sites() + more.n_sites(), more.sites.cols());
  sites.bottomRows(more.n_sites()) = more.sites;
}

Matrix Points::written_out(const Structure& structure) const {
  Matrix x = take_rows(sites, site);
  for (Index i = 0; structure.output_column >= 0 && i < size(); ++i) {
    x(i, structure.output_column) = static_cast<double>(output[i] + 1);
  }
  return x;
}

Index Points::find_site(const Points& other, const Index s, const Structure& structure) const {
  const Indices& columns = structure.site_columns;
  for (Index low = 0, high = n_sites(); low < high;) {
    const Index middle = low + (high - low) / 2;
    const auto d = std::find_if(columns.begin(), columns.end(), [&](const Index column) {
      return sites(middle, column) != other.sites(s, column);
    });
    if (d == columns.end()) return middle;
    if (sites(middle, *d) < other.sites(s, *d)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return -1;
}

Matrix Points::unsorted(const ConstMatrixView& values) const {
  Matrix result(values.rows(), values.cols());
  put_rows(values, row, result);
  return result;
}

}  // namespace coregp
