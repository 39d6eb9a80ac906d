#include "solvers/stations/separation.h"

#include <algorithm>
#include <utility>

#include "kernels/kernel.h"

namespace coregp::stations {
namespace {

using Factors = std::vector<KernelSpec>;

// A product of more sums than this is left whole.
constexpr std::size_t kMostProducts = 64;

KernelSpec product_of(Factors factors) {
  KernelSpec spec;
  spec.type = "product";
  spec.parts = std::move(factors);
  return spec;
}

Indices columns_read(const KernelSpec& spec) {
  Indices columns = reads_of(spec) == Reads::nothing ? Indices() : spec.columns;
  for (const KernelSpec& part : spec.parts) {
    const Indices own = columns_read(part);
    columns.insert(columns.end(), own.begin(), own.end());
  }
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

bool reads(const KernelSpec& spec, const Index column) {
  const Indices columns = columns_read(spec);
  return std::binary_search(columns.begin(), columns.end(), column);
}

// The kernel as a sum of products. What does not depend on time stays in one piece.
std::vector<Factors> multiplied_out(const KernelSpec& spec, const Index time_column) {
  const bool is_sum = spec.type == "sum";
  if (!reads(spec, time_column) || (!is_sum && spec.type != "product")) return {{spec}};
  std::vector<Factors> result(is_sum ? 0 : 1);
  for (const KernelSpec& part : spec.parts) {
    const std::vector<Factors> own = multiplied_out(part, time_column);
    if (is_sum) {
      result.insert(result.end(), own.begin(), own.end());
      continue;
    }
    if (result.size() * own.size() > kMostProducts) return {{spec}};
    std::vector<Factors> products;
    for (const Factors& left : result) {
      for (const Factors& right : own) {
        Factors& both = products.emplace_back(left);
        both.insert(both.end(), right.begin(), right.end());
      }
    }
    result = std::move(products);
  }
  return result;
}

}  // namespace

Summands::Summands(const Structure& model) : structure(model) {
  structure.terms.clear();
  structure.site_columns.clear();
}

void Summands::add(const Index origin, const Term& term) {
  origins.push_back(origin);
  structure.terms.push_back(term);
  Factors inputs;
  for (const Term& own : structure.terms) inputs.push_back(own.input);
  structure.site_columns = columns_read(product_of(std::move(inputs)));
}

void Summands::add_gradient(const CovarianceGradient& own, CovarianceGradient& total) const {
  total.parameters += own.parameters;
  for (Index q = 0; q < length(origins); ++q) total.b[origins[q]] += own.b[q];
}

Separation::Separation(const Structure& structure, const Index time_column)
    : time_column(time_column), instant(structure) {
  for (Index q = 0; q < length(structure.terms); ++q) {
    for (const Factors& factors : multiplied_out(structure.terms[q].input, time_column)) {
      add(structure, q, factors);
    }
  }
}

void Separation::add(const Structure& structure, const Index q, const Factors& factors) {
  const Term whole{product_of(factors), structure.terms[q].outputs};
  Factors in_time;
  Factors in_space;
  for (const KernelSpec& factor : factors) {
    const bool reads_time = reads(factor, time_column);
    if (reads_time && reads_of(factor) == Reads::equality) return instant.add(q, whole);
    (reads_time ? in_time : in_space).push_back(factor);
  }
  const Term space{product_of(in_space), whole.outputs};
  const KernelSpec time = product_of(in_time);
  const MarkovForm form = markov_form_of(time);
  if (!form.obstacle.empty()) obstacle = form.obstacle;
  if (columns_read(time).size() > 1 || !form.delays.empty()) {
    obstacle = "a term is not a kernel in space times a kernel in time";
  }
  for (const MarkovComponent& component : form.components) {
    if (component.kind != MarkovKind::matern && component.kind != MarkovKind::constant) {
      obstacle = "a kernel in time is not Matern, a cycle or white";
    }
    const bool joins = in_time.empty() && lasting_ >= 0;
    if (!joins) parts.push_back({component, Summands(structure), Summands(structure)});
    if (!joins && in_time.empty()) lasting_ = length(parts) - 1;
    Separable& part = joins ? parts[lasting_] : parts.back();
    part.space.add(q, space);
    part.whole.add(q, whole);
  }
}

}  // namespace coregp::stations
