#include "inference/pilot.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "linalg/lots.h"
#include "solvers/vecchia/cuts.h"

namespace coregp {
namespace {

// A pilot has about this many points, or this share of them if that is more.
constexpr double kLeastSize = 6000;
constexpr double kLeastShare = 0.1;
constexpr double kShareInPatches = 0.7;
// A rare level of a factor must be in it, so a point's chance is at least this times its leverage.
constexpr double kPointsPerCoefficient = 30;

// The chance of each point to be taken on its own account. The outputs share `count` equally.
Vector chances(const Problem& problem, const double count) {
  const Design& design = problem.design;
  const Index n_outputs = problem.structure.n_outputs;
  Vector sizes = Vector::Zero(n_outputs);
  Matrix norms = Matrix::Constant(n_outputs, design.values.cols(), 1e-300);
  for (Index i = 0; i < problem.points.size(); ++i) {
    ++sizes[design.output[i]];
    norms.row(design.output[i]) += design.values.row(i).cwiseAbs2();
  }
  Vector result(problem.points.size());
  for (Index i = 0; i < result.size(); ++i) {
    const Index p = design.output[i];
    // An output's columns of the design are orthogonal.
    const double leverage = design.values.row(i).cwiseAbs2().cwiseQuotient(norms.row(p)).sum();
    result[i] = std::max(count / static_cast<double>(n_outputs) / sizes[p],
                         kPointsPerCoefficient * leverage);
  }
  return result;
}

// About this share of the points, in whole groups or else in patches of space.
Indices patches(Model& model, const Vector& parameters, const double share) {
  const Problem& problem = model.problem();
  const Points& points = problem.points;
  const Index column = model.approximate_solver()->group_column();
  if (column < 0) {
    const vecchia::Space space(Covariance(problem.structure, parameters), points);
    return in_patches(space, points, share);
  }
  Indices result;
  for (Index i = 0; i < points.size(); ++i) {
    std::uint64_t ticket = 0;
    std::memcpy(&ticket, &points.sites(points.site[i], column), sizeof ticket);
    if (lot_of(ticket) < share) result.push_back(i);
  }
  return result;
}

Problem subset(const Problem& whole, const Indices& points) {
  Problem part{whole.structure,
               whole.points.subset(points),
               {},
               take_rows(whole.offset, points),
               {take_rows(whole.design.values, points), {}, whole.design.first},
               whole.prior_precision,
               whole.likelihoods,
               {},
               whole.method,
               {take_rows(whole.noise_design.values, points), {}, whole.noise_design.first}};
  part.design.output = part.points.output;
  for (const Index i : points) {
    if (std::binary_search(whole.approximated.begin(), whole.approximated.end(), i)) {
      part.approximated.push_back(length(part.data));
    }
    part.data.push_back(whole.data[i]);
  }
  return part;
}

}  // namespace

std::optional<Problem> pilot_problem(Model& model, const Vector& parameters) {
  const Problem& problem = model.problem();
  const Points& points = problem.points;
  const auto n = static_cast<double>(points.size());
  const double size = std::max(kLeastSize, kLeastShare * n);
  if (2 * size > static_cast<double>(model.approximate_solver()->points().size()))
    return std::nullopt;

  Vector chance = chances(problem, (1 - kShareInPatches) * size);
  for (const Index i : patches(model, parameters, kShareInPatches * size / n)) chance[i] = 1;
  // A site's outputs are taken together, since that is where their correlation shows.
  Indices chosen;
  for (Index s = 0; s < points.n_sites(); ++s) {
    const Index count = points.first[s + 1] - points.first[s];
    const bool has_replicates = count > problem.structure.n_outputs;
    const bool is_taken = lot_of(s) < chance.segment(points.first[s], count).maxCoeff();
    for (Index i = points.first[s]; i < points.first[s + 1]; ++i) {
      if (has_replicates ? lot_of(i) < chance[i] : is_taken) chosen.push_back(i);
    }
  }
  if (3 * length(chosen) > 2 * points.size()) return std::nullopt;
  return subset(problem, chosen);
}

}  // namespace coregp
