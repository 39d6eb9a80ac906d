// The data as series at stations, which are read at some of the dates.
#pragma once

#include <vector>

#include "kernels/points.h"
#include "solvers/stations/separation.h"

namespace coregp::stations {

// The points that share one time. Their `row` refers to the points that they were taken from.
struct Epoch {
  double time;
  Points points;
};

// In increasing order of time.
std::vector<Epoch> epochs_of(const Points& points, Index time_column);

// The pairs of a station and an output that a part tells apart. A part that is the same everywhere
// has one station.
struct Series {
  Series(const Separable& part, const Points& data);

  Points points;     // one for each series
  Indices of_point;  // the series of each point of the data
};

struct Network {
  Network(Separation form, const Points& data);

  Separation separation;
  std::vector<Epoch> epochs;
  std::vector<Series> series;  // for each part
};

}  // namespace coregp::stations
