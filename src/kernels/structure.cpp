#include "kernels/structure.h"

#include <algorithm>
#include <utility>

#include "kernels/coregionalization.h"

namespace coregp {
namespace {

// Multiplying out a product of many sums would take exponential space.
constexpr std::size_t kMostTerms = 256;

KernelSpec one() {
  KernelSpec spec;
  spec.type = "product";
  return spec;
}

KernelSpec times(KernelSpec a, KernelSpec b) {
  KernelSpec result = one();
  for (KernelSpec* factor : {&a, &b}) {
    if (factor->type == "product") {
      result.parts.insert(result.parts.end(), factor->parts.begin(), factor->parts.end());
    } else {
      result.parts.push_back(std::move(*factor));
    }
  }
  return result.parts.size() == 1 ? result.parts[0] : result;
}

Term times(const Term& a, const Term& b) {
  Term result{times(a.input, b.input), a.outputs ? a.outputs : b.outputs};
  if (a.outputs && b.outputs) result.input = times(result.input, *b.outputs);
  return result;
}

bool has_coregionalization(const KernelSpec& spec) {
  return spec.type == "coregionalization" ||
         std::any_of(spec.parts.begin(), spec.parts.end(), has_coregionalization);
}

bool is_rotation(const KernelSpec& spec) {
  return spec.type == "rotation2" || spec.type == "rotation3";
}

// The same kernel, with the rotation around each leaf that it changes. Solvers then see the sums,
// products and nuggets as they would without it.
KernelSpec with_rotated_leaves(KernelSpec spec, KernelSpec rotation) {
  if (!spec.parts.empty()) {
    for (KernelSpec& part : spec.parts) part = with_rotated_leaves(std::move(part), rotation);
    return spec;
  }
  const bool is_changed =
      reads_of(spec) == Reads::values &&
      std::count(spec.columns.begin(), spec.columns.end(), rotation.columns.at(0)) > 0;
  if (!is_changed) return spec;
  rotation.parts = {std::move(spec)};
  return rotation;
}

std::vector<Term> lower(const KernelSpec& spec, const Index output_column) {
  if (spec.type == "coregionalization" && spec.columns[0] == output_column) return {{one(), spec}};
  if (spec.parts.empty() || !has_coregionalization(spec)) return {{spec, std::nullopt}};

  std::vector<Term> terms;
  if (spec.type == "product") {
    terms = {{one(), std::nullopt}};
    for (const KernelSpec& part : spec.parts) {
      const std::vector<Term> factors = lower(part, output_column);
      if (terms.size() * factors.size() > kMostTerms) return {{spec, std::nullopt}};
      std::vector<Term> expanded;
      for (const Term& term : terms) {
        for (const Term& factor : factors) expanded.push_back(times(term, factor));
      }
      terms = std::move(expanded);
    }
    return terms;
  }
  // A delay or a clock distributes over a sum, and leaves B as it is.
  for (const KernelSpec& part : spec.parts) {
    for (Term& term : lower(part, output_column)) {
      if (spec.type != "sum") {
        KernelSpec around = spec;
        around.parts = {std::move(term.input)};
        term.input = std::move(around);
      }
      terms.push_back(std::move(term));
    }
  }
  return terms;
}

template <typename Visit>
void walk(const KernelSpec& spec, const Visit& visit) {
  visit(spec);
  for (const KernelSpec& part : spec.parts) walk(part, visit);
}

void sort_unique(Indices& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

Structure::Structure(const KernelSpec& kernel, const Index n_outputs, const Index output_column)
    : n_outputs(n_outputs),
      output_column(output_column),
      terms(lower(is_rotation(kernel) ? with_rotated_leaves(kernel.parts.at(0), kernel) : kernel,
                  output_column)) {
  for (const Term& term : terms) {
    if (term.outputs) require_shape(*term.outputs, term.outputs->n_outputs() == n_outputs);
    walk(term.input, [&](const KernelSpec& spec) {
      if (spec.is_noise) replicate_column = spec.columns.back();
      if (reads_of(spec) == Reads::nothing) return;
      site_columns.insert(site_columns.end(), spec.columns.begin(), spec.columns.end());
    });
  }
  sort_unique(site_columns);
}

bool Structure::is_white(const KernelSpec& input) const {
  const auto white = [this](const KernelSpec& part) { return is_white(part); };
  const auto& parts = input.parts;
  if (input.type == "sum") return std::all_of(parts.begin(), parts.end(), white);
  if (input.type == "product") {
    return std::any_of(parts.begin(), parts.end(), white) &&
           std::all_of(parts.begin(), parts.end(), [&](const KernelSpec& part) {
             return reads_of(part) == Reads::nothing || white(part);
           });
  }
  return reads_of(input) == Reads::equality && tells_sites_apart(input.columns);
}

bool Structure::tells_sites_apart(Indices columns) const {
  sort_unique(columns);
  return columns == site_columns;
}

Indices parameters_of(const KernelSpec& spec) {
  Indices indices;
  walk(spec, [&](const KernelSpec& node) {
    for (Index i = 0; i < node.n_parameters; ++i) indices.push_back(node.offset + i);
  });
  sort_unique(indices);
  return indices;
}

Covariance::Covariance(const Structure& structure, Vector parameters)
    : structure(&structure), parameters(std::move(parameters)) {
  for (const Term& term : structure.terms) {
    b.push_back(term.outputs ? coregionalization_matrix(*term.outputs, this->parameters)
                             : Matrix::Ones(structure.n_outputs, structure.n_outputs));
  }
}

Metric metric_of(const Covariance& covariance, const Index n_columns) {
  Metric metric(n_columns);
  for (const Term& term : covariance.structure->terms) {
    make_kernel(term.input, covariance.parameters)->extend(metric);
  }
  return metric;
}

CovarianceGradient::CovarianceGradient(const Covariance& covariance)
    : b(covariance.b.size(),
        Matrix::Zero(covariance.structure->n_outputs, covariance.structure->n_outputs)),
      parameters(Vector::Zero(covariance.parameters.size())) {}

CovarianceGradient& CovarianceGradient::operator+=(const CovarianceGradient& other) {
  for (std::size_t q = 0; q < b.size(); ++q) b[q] += other.b[q];
  parameters += other.parameters;
  return *this;
}

Vector CovarianceGradient::chained(const Covariance& covariance) const {
  Vector result = parameters;
  for (std::size_t q = 0; q < b.size(); ++q) {
    const auto& spec = covariance.structure->terms[q].outputs;
    if (!spec) continue;
    const CoregionalizationDerivatives derivatives(*spec, covariance.parameters);
    const Matrix projected = derivatives.times(derivatives.times(b[q]).transpose());
    for (const auto& [parameter, left, right] : derivatives.terms) {
      result[parameter] += projected(right, left);
    }
  }
  return result;
}

}  // namespace coregp
