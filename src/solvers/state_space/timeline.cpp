#include "solvers/state_space/timeline.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace coregp::state_space {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A segment's saved states should fit the second-level cache.
constexpr Index kValuesPerSegment = 1 << 16;

}  // namespace

Timeline::Timeline(const Form& form, const Structure& structure, const Points& points)
    : form_(form),
      structure_(structure),
      points_(points),
      delays_(Vector::Zero(structure.n_outputs)) {}

void Timeline::set_delays(const Vector& parameters) {
  const Vector delays =
      form_.delays < 0 ? delays_ : Vector(parameters.segment(form_.delays, delays_.size()));
  if (!first_.empty() && delays == delays_) return;
  delays_ = delays;
  arrange();
}

void Timeline::arrange() {
  const Index n = points_.size();
  const Index d = padded(form_.size());
  // At least √n, so that the checkpoints take no more room than one segment does.
  const Index target = std::max(std::min<Index>(2048, kValuesPerSegment / (d * d)),
                                static_cast<Index>(std::sqrt(n)));
  order_ = sorted(points_);
  events_.resize(n);
  first_ = {0};
  for (Index i = 0; i < n; ++i) {
    const Stop previous = training(std::max<Index>(0, i - 1));
    events_[i] = event_at(training(i), i == 0 ? nullptr : &previous);
    if (events_[i].step >= 0 && i - first_.back() >= std::max<Index>(1, target))
      first_.push_back(i);
  }
  first_.push_back(n);
}

Indices Timeline::sorted(const Points& points) const {
  Indices order(points.size());
  std::iota(order.begin(), order.end(), 0);
  if (form_.delays < 0 && form_.time_column == structure_.site_columns[0]) return order;
  std::stable_sort(order.begin(), order.end(), [&](const Index a, const Index b) {
    return compare({&points, a}, {&points, b}) < 0;
  });
  return order;
}

double Timeline::coordinate(const Stop& stop, const Index column) const {
  return stop.points->sites(stop.points->site[stop.index], column);
}

int Timeline::compare(const Stop& a, const Stop& b) const {
  const double time_a = coordinate(a, form_.time_column) - delay(a);
  const double time_b = coordinate(b, form_.time_column) - delay(b);
  if (time_a != time_b) return time_a < time_b ? -1 : 1;
  for (const Index column : structure_.site_columns) {
    if (coordinate(a, column) != coordinate(b, column)) {
      return coordinate(a, column) < coordinate(b, column) ? -1 : 1;
    }
  }
  return 0;
}

Event Timeline::event_at(const Stop& stop, const Stop* previous) const {
  const double time = coordinate(stop, form_.time_column);
  Event event{kInfinity, time, kInfinity, 1, static_cast<int>(stop.points->output[stop.index])};
  if (structure_.replicate_column >= 0) {
    event.nugget = std::sqrt(nugget_share(coordinate(stop, structure_.replicate_column)));
  }
  if (previous != nullptr) {
    const double lag =
        (time - coordinate(*previous, form_.time_column)) - (delay(stop) - delay(*previous));
    event.step = lag == 0 && compare(*previous, stop) == 0 ? -1 : std::max(lag, 0.0);
  }
  return event;
}

std::vector<Timeline::Arrivals> Timeline::place(const Points& at) const {
  std::vector<Arrivals> result;
  auto end = first_.begin() + 1;
  for (const Index i : sorted(at)) {
    const auto is_before = [&](const Index stop) {
      return compare(training(stop - 1), {&at, i}) < 0;
    };
    if (is_before(*end)) end = std::partition_point(end, first_.end() - 1, is_before);
    const Index segment = end - first_.begin() - 1;
    if (result.empty() || result.back().segment != segment) result.push_back({segment, {}});
    result.back().points.push_back(i);
  }
  return result;
}

std::vector<Stop> Timeline::merge(const Points& at, const Arrivals& arrivals) const {
  std::vector<Stop> stops;
  stops.reserve(size(arrivals.segment) + arrivals.points.size());
  Index position = first(arrivals.segment);
  const Index end = first(arrivals.segment + 1);
  for (const Index i : arrivals.points) {
    for (; position < end && compare(training(position), {&at, i}) <= 0; ++position) {
      stops.push_back(training(position));
    }
    stops.push_back({&at, i});
  }
  for (; position < end; ++position) stops.push_back(training(position));
  return stops;
}

std::vector<Event> Timeline::events_of(const std::vector<Stop>& stops, const Index segment) const {
  const Stop before = training(std::max<Index>(0, first(segment) - 1));
  const Stop* previous = segment == 0 ? nullptr : &before;
  std::vector<Event> events;
  events.reserve(stops.size());
  for (const Stop& stop : stops) {
    events.push_back(event_at(stop, previous));
    previous = &stop;
  }
  return events;
}

}  // namespace coregp::state_space
