#include "solvers/state_space/forecaster.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp::state_space {
namespace {

constexpr Index kPointsPerPass = 1024;

// The trend's estimate from a Gram matrix, whose X' S^-1 X = L L' is singular while the data are
// few. A column of L is zero where the earlier columns leave nothing.
class PartialTrend {
 public:
  explicit PartialTrend(const Matrix& gram)
      : root_(gram.bottomRightCorner(gram.rows() - 1, gram.rows() - 1)) {
    const Index p = root_.rows();
    for (Index j = 0; j < p; ++j) {
      auto column = root_.col(j).tail(p - j);
      for (Index k = 0; k < j; ++k) column -= root_(j, k) * root_.col(k).tail(p - j);
      const double pivot = column[0];
      column *= pivot > 1e-11 * gram(j + 1, j + 1) ? 1 / std::sqrt(pivot) : 0;
    }
    whitened_response_ = gram.col(0).tail(p);
    whiten(whitened_response_);
  }

  // u <- L^-1 u. Returns whether u was in the span of L. Designs have columns of mean square 1.
  bool whiten(Vector& u) const {
    bool is_in_span = true;
    for (Index j = 0; j < u.size(); ++j) {
      const Index rest = u.size() - j - 1;
      is_in_span = is_in_span && (root_(j, j) > 0 || std::abs(u[j]) < 1e-6);
      u[j] = root_(j, j) > 0 ? u[j] / root_(j, j) : 0;
      u.tail(rest) -= u[j] * root_.col(j).tail(rest);
    }
    return is_in_span;
  }

  // u' β, from L^-1 u.
  double effect(const Vector& whitened) const { return whitened.dot(whitened_response_); }

 private:
  Matrix root_;
  Vector whitened_response_;
};

}  // namespace

bool Forecaster::applies(const Structure& structure) {
  const Form form(structure);
  return form.obstacle.empty() && form.delays < 0;
}

Forecaster::Forecaster(const System& system, const Points& points, const Memory& earlier)
    : system_(system),
      points_(points),
      form_(*system.covariance.structure, &system.covariance.parameters),
      dynamics_(form_, system.covariance),
      timeline_(form_, *system.covariance.structure, points),
      belief_(dynamics_.size(), system.n_columns()),
      gram_(Matrix::Zero(system.n_columns(), system.n_columns())),
      time_(earlier.time) {
  timeline_.set_delays(system.covariance.parameters);
  if (std::isinf(time_)) return;
  const Index d = dynamics_.size();
  const Index c = system.n_columns();
  const auto has_shape = [](const Matrix& a, const Index rows, const Index columns) {
    return a.rows() == rows && a.cols() == columns;
  };
  if (!has_shape(earlier.covariance, d, d) || !has_shape(earlier.means, c, d) ||
      !has_shape(earlier.gram, c, c) || !(time_ < timeline_.events()[0].time)) {
    throw std::invalid_argument("The summary of the past does not match the model.");
  }
  belief_.square.topLeftCorner(d, d) = earlier.covariance;
  belief_.means.topRows(c) = earlier.means;
  gram_ = earlier.gram;
}

void Forecaster::advance(const double time) {
  const std::vector<Event>& events = timeline_.events();
  const auto is_past = [time](const Event& event) { return event.time <= time; };
  const Index end = std::partition_point(events.begin(), events.end(), is_past) - events.begin();
  while (n_taken_ < end) {
    check_interrupt();
    const Index count = std::min(kPointsPerPass, end - n_taken_);
    const auto first = timeline_.order().begin() + n_taken_;
    const Indices own(first, first + count);
    pass_.events.assign(events.begin() + n_taken_, events.begin() + n_taken_ + count);
    if (n_taken_ == 0) pass_.events[0].step = events[0].time - time_;
    for (Index e = 0; e < count; ++e) pass_.events[e].noise = system_.noise[own[e]];
    pass_.reset(system_.n_columns());
    pass_.innovation.topRows(system_.n_columns()) = system_.rows(own).transpose();
    pass_.forward(dynamics_, belief_);
    for (Index e = 0; e < count; ++e) {
      if (!(pass_.variance[e] + pass_.events[e].noise > 0)) throw NotPositiveDefinite();
    }
    pass_.add_gram(gram_);
    n_taken_ += count;
    time_ = pass_.events.back().time;
  }
}

Memory Forecaster::memory() const {
  const Index d = dynamics_.size();
  return {time_, belief_.square.topLeftCorner(d, d), belief_.means.topRows(gram_.rows()), gram_};
}

double Forecaster::step_to(const Points& at, const Index i) const {
  const auto site = at.sites.row(at.site[i]);
  const double step = site[form_.time_column] - time_;
  if (step < 0) throw std::invalid_argument("A forecast is for a time before its origin.");
  if (step > 0 || n_taken_ == 0) return step;
  // At the very same site, the step must not renew the nugget.
  const auto last = points_.sites.row(points_.site[timeline_.order()[n_taken_ - 1]]);
  const Indices& columns = system_.covariance.structure->site_columns;
  const auto agrees = [&](const Index column) { return site[column] == last[column]; };
  return std::all_of(columns.begin(), columns.end(), agrees) ? -1 : 0;
}

Forecast Forecaster::forecast(const Points& at, const Design& design, const Vector& origins) {
  Timeline future(form_, *system_.covariance.structure, at);
  future.set_delays(system_.covariance.parameters);
  const Indices& order = future.order();
  const Index p = design.n_coefficients();
  Forecast result{Vector(at.size()), Vector(at.size())};
  for (Index begin = 0; begin < at.size();) {
    const double origin = origins[order[begin]];
    advance(origin);
    const PartialTrend trend(gram_);
    Belief belief = belief_;
    for (bool is_first = true; begin < at.size() && origins[order[begin]] == origin;) {
      check_interrupt();
      const Index most = std::min(at.size(), begin + kPointsPerPass);
      Index end = begin;
      while (end < most && origins[order[end]] == origin) ++end;
      pass_.events.assign(future.events().begin() + begin, future.events().begin() + end);
      if (is_first) pass_.events[0].step = step_to(at, order[begin]);
      is_first = false;
      pass_.reset(1 + p);
      pass_.forward(dynamics_, belief);
      for (Index e = 0; begin < end; ++e, ++begin) {
        // With zero data, the innovations are minus the predictions of V.
        const Index i = order[begin];
        const Index own = design.n_coefficients(design.output[i]);
        Vector gap = pass_.innovation.col(e).segment(1, p);
        gap.segment(design.first[design.output[i]], own) += design.values.row(i).head(own);
        const bool is_known = trend.whiten(gap);
        result.mean[i] = is_known ? trend.effect(gap) - pass_.innovation(0, e) : std::nan("");
        result.variance[i] = is_known ? pass_.variance[e] + gap.squaredNorm() : std::nan("");
      }
    }
  }
  return result;
}

}  // namespace coregp::state_space
