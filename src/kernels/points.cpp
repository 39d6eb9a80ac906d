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
  // Below zero if the site of row a comes first, and zero if the two rows share one.
  const auto compare_sites = [&](const Index a, const Index b) {
    for (const Index d : columns) {
      if (x(a, d) != x(b, d)) return x(a, d) < x(b, d) ? -1 : 1;
    }
    return 0;
  };

  // The leading columns travel with the index, so that most comparisons stay in the cache. On a
  // grid, one column alone would mostly tie.
  struct Key {
    double first;
    double second;
    Index row;
  };
  const auto entry = [&](const Index i, const Index k) {
    return k < length(columns) ? x(i, columns[k]) : 0;
  };
  Indices outputs(x.rows());
  std::vector<Key> keys(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    outputs[i] = output_of_row(i);
    keys[i] = {entry(i, 0), entry(i, 1), i};
  }
  std::stable_sort(keys.begin(), keys.end(), [&](const Key& a, const Key& b) {
    if (a.first != b.first) return a.first < b.first;
    if (a.second != b.second) return a.second < b.second;
    const int order = compare_sites(a.row, b.row);
    return order == 0 ? outputs[a.row] < outputs[b.row] : order < 0;
  });

  row.reserve(keys.size());
  output.reserve(keys.size());
  for (const Key& key : keys) {
    row.push_back(key.row);
    output.push_back(outputs[key.row]);
  }
  Indices leaders =
      group(*this, [&](const Index i) { return compare_sites(row[i - 1], row[i]) != 0; });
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
