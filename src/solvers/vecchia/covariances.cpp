// Given a cell's z, values in its two parts are independent. So each value's regression on z is
// carried up the tree, and a pair gets its covariance in the smallest cell that holds both.
#include "solvers/vecchia/covariances.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace coregp::vecchia {
namespace {

// The values in a cell whose groups go on outside it, group by group, and their regressions on z.
struct Open {
  Indices indices;
  Matrix weights;
};

class CovariancePass {
 public:
  CovariancePass(const Posterior& posterior, const Membership& membership)
      : blocks(membership.zero_blocks()),
        posterior_(posterior),
        membership_(membership),
        open_(posterior.tree().cells().size()) {}

  void leave_leaf(const Cell& cell, const Node& node, LeafValues values) {
    Matrix& covariance = values.residual_covariance;
    add_product(1, product(values.weights, node.belief->covariance), transposed(values.weights),
                covariance);
    for (Index b = 0; b < covariance.cols(); ++b) {
      for (Index a = b; a < covariance.rows(); ++a)
        set(values.indices[a], values.indices[b], covariance(a, b));
    }
    open_[cell.id] = still_open({std::move(values.indices), std::move(values.weights)});
  }

  void leave_branch(const Cell& cell, const Node& node) {
    const Clique& clique = *node.clique;
    Open lower = lifted(cell.parts[0], clique);
    const Open upper = lifted(cell.parts[1], clique);
    for (Index start = 0, end = 0, other = 0; start < length(lower.indices); start = end) {
      const Index group = membership_.group[lower.indices[start]];
      end = end_of(lower.indices, start, group);
      other = end_of(upper.indices, other, group - 1);
      const Index count = end_of(upper.indices, other, group) - other;
      if (count == 0) continue;
      const Matrix covariance =
          product(product(lower.weights.middleRows(start, end - start), node.belief->covariance),
                  transposed(upper.weights.middleRows(other, count)));
      for (Index b = 0; b < count; ++b) {
        for (Index a = start; a < end; ++a)
          set(lower.indices[a], upper.indices[other + b], covariance(a - start, b));
      }
    }
    lower.indices.insert(lower.indices.end(), upper.indices.begin(), upper.indices.end());
    lower.weights.conservativeResize(length(lower.indices), clique.size());
    lower.weights.bottomRows(upper.weights.rows()) = upper.weights;
    Open both = still_open(lower);
    open_[cell.id] = {std::move(both.indices), node.conditional.on_inherited(both.weights)};
  }

  std::vector<Matrix> blocks;

 private:
  void set(const Index i, const Index j, const double covariance) {
    const Index group = membership_.group[i];
    if (group < 0 || group != membership_.group[j]) return;
    blocks[group](membership_.place[i], membership_.place[j]) = covariance;
    blocks[group](membership_.place[j], membership_.place[i]) = covariance;
  }

  // The first from `start` on whose group comes after this one.
  Index end_of(const Indices& indices, Index start, const Index group) const {
    while (start < length(indices) && membership_.group[indices[start]] <= group) ++start;
    return start;
  }

  Open lifted(const Cell& part, const Clique& parent) {
    Open own = std::exchange(open_[part.id], {});
    if (own.indices.empty()) return {{}, Matrix(0, parent.size())};
    return {std::move(own.indices), posterior_.node(part).clique->to_parent(parent, own.weights)};
  }

  Open still_open(const Open& all) const {
    const auto group_of = [&](const Index k) { return membership_.group[all.indices[k]]; };
    Indices order(all.indices.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](const Index a, const Index b) { return group_of(a) < group_of(b); });
    Indices kept;
    for (auto run = order.begin(), end = run; run != order.end(); run = end) {
      const Index group = group_of(*run);
      while (end != order.end() && group_of(*end) == group) ++end;
      if (group >= 0 && end - run < membership_.sizes[group]) kept.insert(kept.end(), run, end);
    }
    Open result{kept, take_rows(all.weights, kept)};
    for (Index& k : result.indices) k = all.indices[k];
    return result;
  }

  const Posterior& posterior_;
  const Membership& membership_;
  std::vector<Open> open_;
};

}  // namespace

std::vector<Matrix> group_covariances(
    Posterior& posterior, const Posterior::Wanted& is_wanted, const Membership& membership,
    const std::function<LeafValues(const Cell&, const Node&)>& values_in) {
  CovariancePass pass(posterior, membership);
  posterior.visit(is_wanted, nullptr, [&](const Cell& cell, const Node& node) {
    if (cell.is_leaf()) {
      pass.leave_leaf(cell, node, values_in(cell, node));
    } else {
      pass.leave_branch(cell, node);
    }
  });
  return std::move(pass.blocks);
}

}  // namespace coregp::vecchia
