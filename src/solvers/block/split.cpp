#include "solvers/block/split.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "kernels/kernel.h"

namespace coregp::block {
namespace {

using Columns = std::set<Index>;

// The columns in which two points must be equal for the kernel not to be zero.
Columns white_columns(const KernelSpec& spec) {
  if (spec.parts.empty()) {
    if (reads_of(spec) != Reads::equality) return {};
    return {spec.columns.begin(), spec.columns.end()};
  }
  Columns result = white_columns(spec.parts[0]);
  for (Index k = 1; k < length(spec.parts); ++k) {
    const Columns own = white_columns(spec.parts[k]);
    if (spec.type == "product") {
      result.insert(own.begin(), own.end());
    } else {
      for (auto it = result.begin(); it != result.end();) {
        it = own.count(*it) > 0 ? std::next(it) : result.erase(it);
      }
    }
  }
  // A delay moves its own column.
  for (const Index column : spec.columns) result.erase(column);
  return result;
}

bool has_noise(const KernelSpec& spec) {
  return spec.is_noise || std::any_of(spec.parts.begin(), spec.parts.end(), has_noise);
}

void read_columns(const KernelSpec& spec, std::map<Index, Dependence>& found) {
  for (const KernelSpec& part : spec.parts) read_columns(part, found);
  if (reads_of(spec) == Reads::nothing) return;
  Dependence own = Dependence::any;
  if (reads_of(spec) == Reads::equality) own = Dependence::equality;
  if (spec.type == "linear" || spec.type == "effect") own = Dependence::affine;
  for (const Index column : spec.columns) {
    const auto [entry, is_new] = found.emplace(column, own);
    if (is_new) continue;
    const bool is_equality = own == Dependence::equality || entry->second == Dependence::equality;
    entry->second = is_equality ? Dependence::equality : Dependence::any;
  }
}

template <typename Visit>
void for_each_summand(const KernelSpec& spec, const Visit& visit) {
  if (spec.type != "sum") return visit(spec);
  for (const KernelSpec& part : spec.parts) for_each_summand(part, visit);
}

}  // namespace

Terms::Terms(const Structure& whole) : structure(whole) { structure.terms.clear(); }

void Terms::add(const Term& term, const Index whole_term) {
  structure.terms.push_back(term);
  origin.push_back(whole_term);
}

Covariance Terms::covariance(const Covariance& whole) const {
  Covariance result = whole;
  result.structure = &structure;
  result.b.clear();
  for (const Index q : origin) result.b.push_back(whole.b[q]);
  return result;
}

void Terms::add_gradient(const CovarianceGradient& own, CovarianceGradient& whole) const {
  for (Index q = 0; q < length(origin); ++q) whole.b[origin[q]] += own.b[q];
  whole.parameters += own.parameters;
}

Split::Split(const Structure& structure, Indices key) : key(std::move(key)), local(structure) {
  const auto part_for = [&](const KernelSpec& input) -> Terms& {
    std::map<Index, Dependence> found;
    read_columns(input, found);
    const Columns white = white_columns(input);
    if (std::includes(white.begin(), white.end(), this->key.begin(), this->key.end())) {
      has_groups = has_groups || !has_noise(input);
      has_own_curves = has_own_curves ||
                       std::any_of(found.begin(), found.end(),
                                   [](const auto& own) { return own.second == Dependence::any; });
      return local;
    }
    SharedTerms part(structure);
    part.structure.site_columns.clear();
    for (const auto& [column, dependence] : found) {
      part.structure.site_columns.push_back(column);
      part.dependence.push_back(column == structure.output_column ? Dependence::equality
                                                                  : dependence);
    }
    for (SharedTerms& other : shared) {
      if (other.structure.site_columns == part.structure.site_columns &&
          other.dependence == part.dependence) {
        return other;
      }
    }
    return shared.emplace_back(std::move(part));
  };
  for (Index q = 0; q < length(structure.terms); ++q) {
    for_each_summand(structure.terms[q].input, [&](const KernelSpec& input) {
      part_for(input).add({input, structure.terms[q].outputs}, q);
    });
  }
}

std::vector<Indices> candidate_keys(const Structure& structure) {
  std::set<Indices> keys;
  // With this key, which no term is white in, all terms are shared.
  Indices finest{-1};
  for (const Term& term : structure.terms) {
    for_each_summand(term.input, [&](const KernelSpec& input) {
      const Columns white = white_columns(input);
      if (white.empty()) return;
      if (has_noise(input)) {
        finest.assign(white.begin(), white.end());
      } else {
        keys.emplace(white.begin(), white.end());
      }
    });
  }
  if (!keys.empty()) keys.insert(finest);
  return {keys.begin(), keys.end()};
}

Blocks::Blocks(const Split& split, const Points& points) {
  order.reserve(points.size());
  if (split.local.is_empty()) {
    order.resize(points.size());
    std::iota(order.begin(), order.end(), 0);
    first = order;
  } else {
    const auto is_before = [&](const Index a, const Index b) {
      return precedes(split.key, points.sites, a, points.sites, b);
    };
    Indices sites(points.n_sites());
    std::iota(sites.begin(), sites.end(), 0);
    std::stable_sort(sites.begin(), sites.end(), is_before);
    for (Index k = 0; k < length(sites); ++k) {
      if (k == 0 || is_before(sites[k - 1], sites[k])) first.push_back(length(order));
      for (Index i = points.first[sites[k]]; i < points.first[sites[k] + 1]; ++i) {
        order.push_back(i);
      }
    }
  }
  first.push_back(points.size());
}

}  // namespace coregp::block
