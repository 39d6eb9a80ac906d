// Likelihoods on their own, apart from a model. `likelihood` is what R's core_likelihood() gives,
// and `latent` holds the matrices `mean`, `variance` and `weight`, with a column for each
// component.
#include <algorithm>
#include <numeric>
#include <optional>

#include "convert.h"
#include "likelihoods/predictive.h"
#include "likelihoods/quadrature.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

// Rows between checks for an interrupt, and in a thread's task.
constexpr Index kBlock = 256;

Predictive predictive_from(const Rcpp::List& likelihood, const double trials = 1) {
  const Rcpp::NumericMatrix values = likelihood["values"];
  r::require(values.ncol() > 0, "likelihood");
  return {Rcpp::as<std::string>(likelihood["family"]), r::view(values),
          r::vector_from(likelihood["powers"], values.nrow()), trials};
}

// The distribution at each row. Rows differ only in their `trials`, which are recycled. Without
// any, threads may share this.
class PredictiveRows {
 public:
  explicit PredictiveRows(const Rcpp::List& likelihood)
      : likelihood_(likelihood), common_(predictive_from(likelihood)) {
    if (likelihood.containsElementNamed("trials"))
      trials_ = r::view(Rcpp::NumericVector(likelihood["trials"]));
    r::require(!(trials_.array() < 0 || trials_.array().isInf()).any(), "trials");
    r::require(trials_.size() == 0 || common_.likelihood(0).is_discrete(), "trials");
  }

  const Predictive& common() const { return common_; }
  bool is_known(const Index row) const { return !std::isnan(trials(row)); }
  // Valid until the next call.
  const Predictive& operator[](const Index row) {
    if (trials(row) == 1) return common_;
    if (!last_ || last_->likelihood(0).trials() != trials(row)) {
      last_.emplace(predictive_from(likelihood_, trials(row)));
    }
    return *last_;
  }

 private:
  double trials(const Index row) const {
    return trials_.size() == 0 ? 1 : trials_[row % trials_.size()];
  }

  const Rcpp::List likelihood_;
  const Predictive common_;
  Vector trials_;
  std::optional<Predictive> last_;
};

bool is_known(const Normal f) {
  return std::isfinite(f.mean) && std::isfinite(f.variance) && f.variance >= 0;
}

// A mixture for each row. It reads R's memory without calling R, so threads may share it.
class LatentRows {
 public:
  LatentRows(const Rcpp::List& latent, const Index n_components)
      : mean_(latent["mean"]),
        variance_(latent["variance"]),
        weight_(latent["weight"]),
        n_components_(n_components),
        size_(mean_.size() / n_components) {
    r::require(mean_.size() == size_ * n_components && variance_.size() == mean_.size() &&
                   weight_.size() == mean_.size(),
               "mixture");
  }

  Index size() const { return size_; }
  Index n_blocks() const { return (size_ + kBlock - 1) / kBlock; }

  // Calls action(row, mixture) for the rows of a block that have no missing part.
  template <typename Action>
  void visit(const Index block, const Action& action) const {
    NormalMixture mixture(n_components_);
    for (Index i = block * kBlock; i < std::min(size_, (block + 1) * kBlock); ++i) {
      bool is_whole = true;
      double total = 0;
      for (Index k = 0, at = i; k < n_components_; ++k, at += size_) {
        mixture[k] = {{mean_.begin()[at], variance_.begin()[at]}, weight_.begin()[at]};
        is_whole = is_whole && is_known(mixture[k].normal) && mixture[k].weight >= 0;
        total += mixture[k].weight;
      }
      if (is_whole && std::abs(total - 1) < 1e-6) action(i, mixture);
    }
  }

  template <typename Action>
  void visit_all(const Action& action) const {
    for (Index block = 0; block < n_blocks(); ++block) {
      if (block > 0) Rcpp::checkUserInterrupt();
      visit(block, action);
    }
  }

 private:
  const Rcpp::NumericVector mean_;
  const Rcpp::NumericVector variance_;
  const Rcpp::NumericVector weight_;
  const Index n_components_;
  const Index size_;
};

}  // namespace

// The mean and variance of a measurement for each normal f. The components take turns.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_response_moments(const Rcpp::List& likelihood, const Rcpp::NumericVector& mean,
                                const Rcpp::NumericVector& variance) {
  PredictiveRows predictives(likelihood);
  r::require(variance.size() == mean.size(), "variances");
  Rcpp::NumericVector means(mean.size(), NA_REAL);
  Rcpp::NumericVector variances(mean.size(), NA_REAL);
  for (Index i = 0; i < mean.size(); ++i) {
    if ((i + 1) % kBlock == 0) Rcpp::checkUserInterrupt();
    const Normal f{mean[i], variance[i]};
    if (!is_known(f) || !predictives.is_known(i)) continue;
    const Normal y = predictives[i].likelihood(i % predictives.common().n_components()).moments(f);
    means[i] = y.mean;
    variances[i] = y.variance;
  }
  return Rcpp::List::create(Rcpp::Named("mean") = means, Rcpp::Named("variance") = variances);
}

// For one component, a random measurement at each known f.
// [[Rcpp::export]]
Rcpp::NumericVector cpp_draw_measurements(const Rcpp::List& likelihood,
                                          const Rcpp::NumericVector& f) {
  PredictiveRows predictives(likelihood);
  r::require(predictives.common().n_components() == 1, "likelihood");
  Rcpp::NumericVector result(f.size(), NA_REAL);
  for (Index i = 0; i < f.size(); ++i) {
    if ((i + 1) % kBlock == 0) Rcpp::checkUserInterrupt();
    if (!std::isfinite(f[i]) || !predictives.is_known(i)) continue;
    result[i] = predictives[i].likelihood(0).draw(f[i]);
  }
  return result;
}

// A column for each probability Φ(z). A matrix `z` has a row of its own for each row.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_response_quantiles(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                           const Rcpp::NumericVector& z,
                                           const Rcpp::List& control) {
  PredictiveRows predictives(likelihood);
  const LatentRows rows(latent, predictives.common().n_components());
  const bool is_by_row = Rf_isMatrix(z) != 0;
  const Matrix scores = is_by_row ? Matrix(r::view(Rcpp::NumericMatrix(static_cast<SEXP>(z))))
                                  : Matrix(r::view(z).transpose());
  r::require(scores.cols() > 0 && !scores.hasNaN() && (!is_by_row || scores.rows() == rows.size()),
             "probabilities");
  Matrix result = Matrix::Constant(rows.size(), scores.cols(), NA_REAL);
  const auto fill = [&](const Index i, const NormalMixture& mixture) {
    if (!predictives.is_known(i)) return;
    result.row(i) = predictives[i].quantiles(scores.row(is_by_row ? i : 0).transpose(), mixture);
  };
  if (predictives.common().is_normal()) {
    const Session session(r::settings_from(control));
    const auto flops =
        300 * static_cast<double>(result.size() * (predictives.common().n_components() - 1));
    parallel_for(rows.n_blocks(), flops, [&](const Index block, int /*worker*/) {
      check_interrupt();
      rows.visit(block, fill);
    });
  } else {
    rows.visit_all(fill);
  }
  return r::to_matrix(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_response_cdf(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                     const Rcpp::NumericVector& y) {
  PredictiveRows predictives(likelihood);
  const LatentRows rows(latent, predictives.common().n_components());
  Rcpp::NumericVector result(rows.size(), NA_REAL);
  r::require(y.size() == 1 || y.size() == rows.size(), "y");
  rows.visit_all([&](const Index i, const NormalMixture& mixture) {
    const double limit = y[i % y.size()];
    if (predictives.is_known(i) && !std::isnan(limit))
      result[i] = predictives[i].cdf(limit, mixture);
  });
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_response_density(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                         const Rcpp::List& data) {
  const Predictive predictive = predictive_from(likelihood);
  const LatentRows rows(latent, predictive.n_components());
  Indices order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Datum> observed = r::data_from(data, order);
  Rcpp::NumericVector result(rows.size(), NA_REAL);
  rows.visit_all([&](const Index i, const NormalMixture& mixture) {
    result[i] = predictive.log_density(observed[i], mixture);
  });
  return result;
}

// Whether a value, censored or not, is the latent value plus normal noise.
// [[Rcpp::export(rng = false)]]
bool cpp_is_conjugate(const Rcpp::List& likelihood, const bool is_censored) {
  const Datum datum{0, is_censored ? Censoring::left : Censoring::none};
  return predictive_from(likelihood).likelihood(0).is_conjugate(datum);
}

// Positions and weights for a standard normal.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_gauss_hermite(const int size) {
  Matrix result(size, 2);
  Index i = 0;
  for (const Node& node : gauss_hermite(size)) result.row(i++) << node.position, node.weight;
  return r::to_matrix(result);
}
