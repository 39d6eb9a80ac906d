#include "inference/start_variances.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/spectrum.h"

namespace coregp {
namespace {

// Below, a `target` is a variance for each output. Where the kernel mixes outputs, it is relative
// to the output's own variance.
class Allotment {
 public:
  using Kind = VarianceTree::Kind;
  using Variances = Eigen::ArrayXd;

  Allotment(const StartPlan& plan, Start& start) : plan_(plan), start_(start) {}

  void allot(const VarianceTree& node, const Variances& target) {
    switch (node.kind) {
      case Kind::input:
        propose(node.offset, target.maxCoeff() / node.size, target.maxCoeff() / node.size);
        break;
      case Kind::between_outputs:
        propose_loadings(node, target * plan_.variance.array() * node.size);
        break;
      case Kind::sum:
        allot_terms(node, target);
        break;
      case Kind::product:
        allot_factors(node, target);
        break;
    }
  }

 private:
  Index n_outputs() const { return plan_.variance.size(); }

  void propose(const Index index, const double value, const double unit) {
    start_.units[index] = unit;
    if (plan_.is_adjustable[index]) start_.values[index] = value;
  }

  // A term that does not decay gets a fifth of the share of one that does.
  void allot_terms(const VarianceTree& sum, const Variances& target) {
    std::vector<Variances> weights;
    Variances total = Variances::Zero(n_outputs());
    for (const VarianceTree& term : sum.parts) {
      weights.emplace_back(active_outputs(term).cast<double>().max(1e-6) * (term.decays ? 1 : 0.2));
      total += weights.back();
    }
    for (Index k = 0; k < length(sum.parts); ++k) {
      const bool is_absolute = sum.mixes_outputs && !sum.parts[k].mixes_outputs;
      const double level = is_absolute ? plan_.variance.minCoeff() : 1;
      allot(sum.parts[k], level * target * weights[k] / total);
    }
  }

  // The other factors keep their size, and the scaling factor makes up the rest.
  void allot_factors(const VarianceTree& product, Variances target) {
    for (Index k = 0; k < length(product.parts); ++k) {
      if (k == product.scaling) continue;
      const VarianceTree& factor = product.parts[k];
      if (factor.mixes_outputs) {
        allot(factor, plan_.variance.array().inverse());
      } else {
        allot(factor, Variances::Constant(n_outputs(), mean_variance(factor, true)));
      }
      target /= mean_variance(factor, false);
    }
    allot(product.parts[product.scaling], target);
  }

  // For each output, whether a node can give it any variance.
  Flags active_outputs(const VarianceTree& node) const {
    if (node.kind == Kind::between_outputs) {
      const Eigen::Map<const Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>> is_absent(
          &plan_.is_absent[node.offset], n_outputs(), node.rank + 1);
      return !is_absent.rowwise().all();
    }
    const bool adds = node.kind == Kind::sum;
    Flags result = Flags::Constant(n_outputs(), !adds);
    for (const VarianceTree& part : node.parts) {
      const Flags own = active_outputs(part);
      result = adds ? Flags(result || own) : Flags(result && own);
    }
    return result;
  }

  // The mean of a kernel's diagonal, counting B as 1. With `as_first`, every term of a sum counts
  // as much as its first, whose variance a product holds.
  double mean_variance(const VarianceTree& node, const bool as_first) const {
    if (node.kind == Kind::input) return start_.values[node.offset] * node.size;
    const bool adds = node.kind == Kind::sum;
    double result = adds ? 0 : 1;
    for (const VarianceTree& part : node.parts) {
      const double own = mean_variance(adds && as_first ? node.parts[0] : part, as_first);
      result = adds ? result + own : result * own;
    }
    return result;
  }

  Matrix correlation_for(const VarianceTree& node) const {
    if (plan_.perturbation.size() == 0) return plan_.correlation;
    const Matrix pattern =
        Eigen::Map<const Matrix>(&plan_.perturbation[node.offset], n_outputs(), 2);
    Matrix random = product(pattern, transposed(pattern));
    random.diagonal().array() += 0.1;
    const Vector scales = random.diagonal().array().rsqrt();
    return 0.4 * plan_.correlation + 0.6 * (scales.asDiagonal() * random * scales.asDiagonal());
  }

  // W and kappa with the outputs' empirical correlation, and `variance` on the diagonal of B.
  void propose_loadings(const VarianceTree& node, const Variances& variance) {
    const Factors factors = correlation_factors(correlation_for(node), node.rank);
    for (Index p = 0; p < n_outputs(); ++p) {
      const auto index = [&](const Index r) { return node.offset + r * n_outputs() + p; };
      Vector roots(node.rank + 1);
      for (Index r = 0; r <= node.rank; ++r) {
        // Zero is a saddle point for a loading.
        const double root = r < node.rank ? factors.loadings(p, r) : std::sqrt(factors.kappa[p]);
        roots[r] = plan_.is_absent[index(r)] ? 0 : root + (std::abs(root) < 0.01 ? 0.02 : 0);
      }
      roots *= std::sqrt(variance[p] / std::max(roots.squaredNorm(), 1e-300));
      for (Index r = 0; r < node.rank; ++r) propose(index(r), roots[r], std::sqrt(variance[p]));
      propose(index(node.rank), roots[node.rank] * roots[node.rank], variance[p]);
    }
  }

  const StartPlan& plan_;
  Start& start_;
};

}  // namespace

Factors correlation_factors(const Matrix& correlation, const Index rank) {
  const Index size = correlation.rows();
  if (rank == 0) return {Matrix(size, 0), Vector::Ones(size)};
  // A little structure breaks ties, which would leave outputs out of W altogether.
  const Spectrum spectrum(correlation + Matrix::NullaryExpr(size, size, [](Index i, Index j) {
                            return std::ldexp(0.02, -static_cast<int>(std::abs(i - j)));
                          }));
  const double rest = rank < size ? spectrum.values.head(size - rank).mean() : 0;
  Matrix loadings(size, rank);
  for (Index r = 0; r < rank; ++r) {
    auto column = loadings.col(r);
    column = spectrum.vectors.col(size - 1 - r) *
             std::sqrt(std::max(spectrum.values[size - 1 - r] - rest, 0.05));
    Index leading = 0;
    while (leading < size - 1 && std::abs(column[leading]) <= 1e-6) ++leading;
    if (column[leading] < 0) column *= -1;
  }
  const Vector excess = (loadings.rowwise().squaredNorm().array() / 0.95).max(1).sqrt();
  loadings.array().colwise() /= excess.array();
  Vector kappa = 1 - loadings.rowwise().squaredNorm().array();
  return {std::move(loadings), std::move(kappa)};
}

Start allot_variances(const VarianceTree& kernel, const StartPlan& plan, Start start) {
  const double total = plan.signal_share * (kernel.mixes_outputs ? 1 : plan.variance.mean());
  Allotment(plan, start).allot(kernel, Eigen::ArrayXd::Constant(plan.variance.size(), total));
  return start;
}

}  // namespace coregp
