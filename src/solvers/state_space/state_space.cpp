#include "solvers/state_space/state_space.h"

#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "linalg/session.h"
#include "solvers/draws.h"
#include "solvers/state_space/convolution.h"
#include "solvers/state_space/links.h"
#include "solvers/state_space/pass.h"

namespace coregp {
namespace state_space {
namespace {

// One segment's share of a factorization. Throws if an innovation variance is rounding error.
struct SegmentSums {
  SegmentSums() = default;
  SegmentSums(const Pass& pass, const Vector& prior_variance, const Index n_columns)
      : gram(Matrix::Zero(n_columns, n_columns)) {
    double product = 1;  // saves most calls of log()
    for (Index e = 0; e < pass.size(); ++e) {
      const Event& event = pass.events[e];
      const double pivot = pass.variance[e] + event.noise;
      const double size = std::abs(pivot);
      if (!(size > kSmallestPivot * prior_variance[event.output])) throw NotPositiveDefinite();
      excess_negatives += static_cast<int>(pivot < 0) - static_cast<int>(event.noise < 0);
      product *= size;
      if (!(product > 1e-100 && product < 1e100))
        log_determinant += std::log(std::exchange(product, 1));
    }
    log_determinant += std::log(product);
    pass.add_gram(gram);
  }

  Matrix gram;
  double log_determinant = 0;
  Index excess_negatives = 0;
};

// The filter's state is kept at the start of each segment, and the adjoint's at its end. Any
// segment can then be replayed alone, with new points in it.
class StateSpaceSolver final : public Solver {
 public:
  explicit StateSpaceSolver(const Workload& workload)
      : Solver(workload.points),
        form_(workload.structure),
        timeline_(form_, workload.structure, workload.points) {}

  Gradient differentiate(const Matrix& mix, const FreeParameters& free) override {
    Dynamics::Sums sums = dynamics_->zero_sums();
    Vector by_delay = Vector::Zero(system().covariance.structure->n_outputs);
    Vector by_noise(points().size());
    Vector alpha(free.count > 0 ? points().size() : 0);
    Belief adjoint(d(), mix.cols());
    const auto replay = [&](const Index k, Pass& pass) {
      pass.sums = &sums;
      load(reversed(k), &mix, pass);
      Belief belief = starts_[reversed(k)].mixed(mix);
      pass.forward(*dynamics_, belief);
    };
    pipeline(timeline_.n_segments(), replay, [&](const Index k, Pass& pass) {
      pass.backward(*dynamics_, adjoint);
      for (Index e = 0, i = timeline_.first(reversed(k)); e < pass.size(); ++e, ++i) {
        const double precision = pass.precision(e);
        double squares = -pass.explained[e];
        for (Index c = 0; c < mix.cols(); ++c)
          squares += pass.innovation(c, e) * pass.innovation(c, e);
        by_noise[timeline_.order()[i]] = 0.5 * precision * (precision * squares - 1);
        if (free.count > 0) alpha[i] = precision * pass.innovation(0, e);
        if (form_.delays < 0 || i == 0) continue;
        by_delay[pass.events[e].output] -= pass.by_step[e];
        by_delay[timeline_.events()[i - 1].output] += pass.by_step[e];
      }
    });
    Gradient result{dynamics_->gradient(sums), std::move(by_noise), {}};
    if (form_.delays >= 0) {
      result.covariance.parameters.segment(form_.delays, by_delay.size()) += by_delay;
    }
    if (free.count > 0) result.curvature = curvature(alpha, free);
    return result;
  }

  Matrix solved(const Matrix& mix) override {
    smooth();
    return product(solved_, mix);
  }

  Vector inverse_diagonal() override {
    smooth();
    return inverse_diagonal_;
  }

  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) override {
    smooth();
    const Membership membership(groups, points().size());
    const Links links = [&](const std::function<void(const Link&)>& visit) {
      Belief transition = identity_transition();
      Pass pass;
      for (Index segment = 0; segment < timeline_.n_segments(); ++segment) {
        load(segment, nullptr, pass);
        Indices marks = points_of(segment);
        for (Index& mark : marks) mark = membership.group[mark] < 0 ? -1 : mark;
        link_segment(segment, marks, pass, transition, visit);
      }
    };
    return linked_blocks(links, membership);
  }

  Marginals predict(const Points& at) override {
    smooth();
    Marginals result{Matrix(at.size(), n_columns()), Vector(at.size())};
    const std::vector<Timeline::Arrivals> arrivals = timeline_.place(at);
    std::vector<Pass> passes(concurrency());
    parallel_for(length(arrivals), [&](const Index k, const int worker) {
      Pass& pass = passes[worker];
      const Indices marks = load_with(at, arrivals[k], pass);
      smooth_segment(arrivals[k].segment, pass);
      for (Index e = 0; e < pass.size(); ++e) {
        if (marks[e] < 0) continue;
        result.means.row(marks[e]) = -pass.innovation.col(e).head(n_columns());
        result.variance[marks[e]] = pass.variance[e] - pass.explained[e];
      }
    });
    return result;
  }

  Matrix covariance(const Points& at) override {
    Indices all(at.size());
    std::iota(all.begin(), all.end(), 0);
    return std::move(linked_blocks(links_at(at), Membership({all}, at.size()))[0]);
  }

  std::optional<double> sum_variance(const Points& at, const Vector& weights) override {
    return linked_sum(links_at(at), weights);
  }

  Matrix draw(const Points& at, const Index count, const NormalSource& normal) override {
    return draw_with_jitter(prior_variance(system().covariance, at), count, normal,
                            [&](const Vector& jitter, const Matrix& draws) {
                              return linked_draws(links_at(at), jitter, draws);
                            });
  }

 private:
  Factorization decompose() override {
    const Covariance& covariance = system().covariance;
    timeline_.set_delays(covariance.parameters);
    form_ = Form(*covariance.structure, &covariance.parameters);
    dynamics_.emplace(form_, covariance);
    starts_.resize(timeline_.n_segments());
    ends_.clear();
    Vector prior = Vector::Zero(covariance.structure->n_outputs);
    for (Index k = 0; k < length(form_.components); ++k) {
      if (form_.components[k].kind == Kind::linear) continue;
      prior += dynamics_->variance(k) * covariance.b[form_.components[k].term].diagonal();
    }

    Belief belief(d(), n_columns());
    std::vector<SegmentSums> sums(timeline_.n_segments());
    const auto prepare = [&](const Index k, Pass& pass) {
      // The filter is the slow stage, so the other one sums up what it left in this pass.
      if (k >= 2) sums[k - 2] = SegmentSums(pass, prior, n_columns());
      load(k, nullptr, pass);
    };
    pipeline(timeline_.n_segments(), prepare, [&](const Index k, Pass& pass) {
      starts_[k] = belief;
      pass.forward(*dynamics_, belief);
      if (reversed(k) < 2) sums[k] = SegmentSums(pass, prior, n_columns());
    });
    Factorization total{0, Matrix::Zero(n_columns(), n_columns())};
    Index excess_negatives = 0;
    for (const SegmentSums& own : sums) {
      total.log_determinant += own.log_determinant;
      total.gram += own.gram;
      excess_negatives += own.excess_negatives;
    }
    // The posterior is proper only with as many negative pivots as negative noise variances.
    if (excess_negatives != 0) throw NotPositiveDefinite();
    return total;
  }

  Indices points_of(const Index segment) const {
    const auto first = timeline_.order().begin() + timeline_.first(segment);
    return {first, first + timeline_.size(segment)};
  }

  void load_events(const Index segment, Pass& pass) const {
    const Index first = timeline_.first(segment);
    const auto events = timeline_.events().begin() + first;
    pass.events.assign(events, events + timeline_.size(segment));
    for (Index e = 0; e < pass.size(); ++e) {
      pass.events[e].noise = system().noise[timeline_.order()[first + e]];
    }
  }

  // A segment with the data V, or V mix.
  void load(const Index segment, const Matrix* mix, Pass& pass) const {
    load_events(segment, pass);
    Matrix data = system().rows(points_of(segment));
    if (mix != nullptr) data = product(data, *mix);
    pass.reset(data.cols());
    for (Index c = 0; c < data.cols(); ++c) pass.innovation.row(c) = data.col(c);
  }

  // A segment with new points in it. Returns each event's new point, or -1.
  Indices load_with(const Points& at, const Timeline::Arrivals& arrivals, Pass& pass) const {
    const std::vector<Stop> stops = timeline_.merge(at, arrivals);
    pass.events = timeline_.events_of(stops, arrivals.segment);
    pass.reset(n_columns());
    Indices marks(stops.size(), -1);
    // The segment's own points keep their order among the new ones.
    const Matrix data = system().rows(points_of(arrivals.segment));
    for (Index e = 0, row = 0; e < pass.size(); ++e) {
      const Index i = stops[e].index;
      if (stops[e].points == &at) {
        marks[e] = i;
      } else {
        pass.events[e].noise = system().noise[i];
        pass.innovation.col(e).head(n_columns()) = data.row(row++);
      }
    }
    return marks;
  }

  void smooth() {
    if (!ends_.empty()) return;
    std::vector<Belief> ends(timeline_.n_segments());
    solved_.resize(points().size(), n_columns());
    inverse_diagonal_.resize(points().size());
    Belief adjoint(d(), n_columns());
    const auto replay = [&](const Index k, Pass& pass) {
      load(reversed(k), nullptr, pass);
      Belief belief = starts_[reversed(k)];
      pass.forward(*dynamics_, belief);
    };
    pipeline(timeline_.n_segments(), replay, [&](const Index k, Pass& pass) {
      ends[reversed(k)] = adjoint;
      pass.backward(*dynamics_, adjoint);
      for (Index e = 0; e < pass.size(); ++e) {
        const Index i = timeline_.order()[timeline_.first(reversed(k)) + e];
        solved_.row(i) = pass.precision(e) * pass.innovation.col(e).head(n_columns());
        inverse_diagonal_[i] = pass.inverse_diagonal(e);
      }
    });
    ends_ = std::move(ends);
  }

  void smooth_segment(const Index segment, Pass& pass) const {
    Belief belief = starts_[segment];
    Belief adjoint = ends_[segment];
    pass.forward(*dynamics_, belief);
    pass.backward(*dynamics_, adjoint);
  }

  // Whitens the directions, and V beside them, by filtering them as data.
  Curvature curvature(const Vector& alpha, const FreeParameters& free) const {
    const Covariance& covariance = system().covariance;
    const Index m = free.count;
    Convolution convolution(form_, *dynamics_, covariance, timeline_, alpha);
    const auto form_directions = [&](const Index k, Pass& pass) {
      load_events(k, pass);
      const Points part = points().subset(points_of(k));
      const FreeParameters own = free.at(part.row);
      Directions directions(covariance, part, own);
      directions.add_noise(alpha.segment(timeline_.first(k), pass.size()));
      convolution.add_segment(k, part, directions);
      pass.reset(m + n_columns());
      pass.innovation.topRows(m) = directions.values;
      pass.innovation.middleRows(m, n_columns()) = system().rows(part.row).transpose();
    };
    Belief belief(d(), m + n_columns());
    Matrix gram = Matrix::Zero(m + n_columns(), m + n_columns());
    pipeline(timeline_.n_segments(), form_directions, [&](Index, Pass& pass) {
      pass.forward(*dynamics_, belief);
      pass.add_gram(gram);
    });
    return {gram.topLeftCorner(m, m), gram.topRightCorner(m, n_columns())};
  }

  // With zero data the filter acts linearly on a mean. Starting from the identity, it leaves the
  // matrix of that map: the transition from one event to a later one, updates included.
  Belief identity_transition() const {
    Belief transition(d(), d());
    transition.means.setIdentity();
    return transition;
  }

  // Links of S^-1 at marked training points, or of the posterior covariance at new ones.
  void link_segment(const Index segment, const Indices& marks, Pass& pass, Belief& transition,
                    const std::function<void(const Link&)>& visit) const {
    check_interrupt();
    pass.keeps_adjoint_gain = true;
    smooth_segment(segment, pass);
    Pass zero_data;
    zero_data.events = pass.events;
    zero_data.reset(d());
    transition.square = starts_[segment].square;
    Link link;
    Index begin = 0;
    for (Index e = 0; e < pass.size(); ++e) {
      if (marks[e] < 0) continue;
      zero_data.forward(*dynamics_, transition, std::exchange(begin, e + 1), e + 1);
      const bool is_new = std::isinf(pass.events[e].noise);
      link.point = marks[e];
      link.own = is_new ? pass.variance[e] - pass.explained[e] : pass.inverse_diagonal(e);
      link.gain = (is_new ? 1 : pass.precision(e)) * pass.gain.col(e).head(d());
      link.transfer = transition.means.topRows(d()).transpose();
      link.readout = zero_data.innovation.col(e).head(d());
      add_product(1, transposed(link.transfer), pass.adjoint_gain.col(e).head(d()), link.readout);
      link.readout *= is_new ? -1 : pass.precision(e);
      visit(link);
      transition.means.setIdentity();
    }
    if (begin < pass.size()) zero_data.forward(*dynamics_, transition, begin, pass.size());
  }

  Links links_at(const Points& at) {
    smooth();
    return [this, &at](const std::function<void(const Link&)>& visit) {
      const std::vector<Timeline::Arrivals> arrivals = timeline_.place(at);
      Belief transition = identity_transition();
      Pass pass;
      auto next = arrivals.begin();
      for (Index segment = 0; next != arrivals.end(); ++segment) {
        segment = std::max(segment, arrivals[0].segment);
        const Timeline::Arrivals none{segment, {}};
        const Indices marks = load_with(at, next->segment == segment ? *next++ : none, pass);
        link_segment(segment, marks, pass, transition, visit);
      }
    };
  }

  Index d() const { return dynamics_->size(); }
  Index n_columns() const { return system().n_columns(); }
  Index reversed(const Index k) const { return timeline_.n_segments() - 1 - k; }

  Form form_;
  Timeline timeline_;
  std::optional<Dynamics> dynamics_;
  std::vector<Belief> starts_;
  std::vector<Belief> ends_;  // empty until smoothed
  Matrix solved_;
  Vector inverse_diagonal_;
};

Cost state_space_cost(const Workload& workload) {
  const Form form(workload.structure);
  const auto d = static_cast<double>(form.size());
  const auto n = static_cast<double>(workload.points.size());
  const auto sites = static_cast<double>(workload.points.n_sites());
  const auto c = static_cast<double>(workload.n_columns);
  const double m = static_cast<double>(workload.n_parameters) + c;
  return {form.obstacle,
          n * (8000 + 40 * d * d + 2 * m * m + 10 * d * m + 200 * m) +
              sites * d * (d * (100 + 4 * c) + 20 * m),
          8 * (n * (12 + 3 * c) + 4 * std::sqrt(n) * d * (d + m))};
}

std::unique_ptr<Solver> make_state_space_solver(const Workload& workload) {
  return std::make_unique<StateSpaceSolver>(workload);
}

}  // namespace
}  // namespace state_space

SolverType state_space_solver() {
  return {"state_space", state_space::state_space_cost, state_space::make_state_space_solver,
          Abilities::complete(64)};
}

}  // namespace coregp
