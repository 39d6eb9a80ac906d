// Points in the order of their (delayed) times, cut into segments.
#pragma once

#include <vector>

#include "kernels/points.h"
#include "solvers/state_space/form.h"

namespace coregp::state_space {

// A point of the training data, or a new one.
struct Stop {
  const Points* points;
  Index index;
};

class Timeline {
 public:
  Timeline(const Form& form, const Structure& structure, const Points& points);

  // Call before anything else, and again when the parameters change.
  void set_delays(const Vector& parameters);

  // The training points, in order. A segment holds whole sites.
  const Indices& order() const { return order_; }
  const std::vector<Event>& events() const { return events_; }
  Index n_segments() const { return length(first_) - 1; }
  Index first(const Index segment) const { return first_[segment]; }
  Index size(const Index segment) const { return first_[segment + 1] - first_[segment]; }

  // For each segment that new points fall in, those points in order.
  struct Arrivals {
    Index segment;
    Indices points;
  };
  std::vector<Arrivals> place(const Points& at) const;
  // A segment's training points with new ones among them, and their events.
  std::vector<Stop> merge(const Points& at, const Arrivals& arrivals) const;
  std::vector<Event> events_of(const std::vector<Stop>& stops, Index segment) const;

 private:
  void arrange();
  Indices sorted(const Points& points) const;
  Stop training(const Index position) const { return {&points_, order_[position]}; }
  double coordinate(const Stop& stop, Index column) const;
  double delay(const Stop& stop) const { return delays_[stop.points->output[stop.index]]; }
  // Negative, zero or positive, as `a` is at an earlier site, the same or a later one.
  int compare(const Stop& a, const Stop& b) const;
  Event event_at(const Stop& stop, const Stop* previous) const;

  const Form& form_;
  const Structure& structure_;
  const Points& points_;
  Vector delays_;
  Indices order_;
  std::vector<Event> events_;
  Indices first_;
};

}  // namespace coregp::state_space
