#include "kernels/pairs.h"

#include <algorithm>

#include "linalg/pack.h"

namespace coregp {

void RowPairs::reset(const Matrix& left, const Matrix& right) {
  left_ = &left;
  right_ = &right;
  runs_.clear();
  size_ = 0;
  ++tile_;
}

void RowPairs::append(const Index first, const Index count, const Index partner) {
  runs_.push_back({first, count, partner});
  size_ += count;
}

// fill(count, x', x, out) writes one run.
template <typename Fill>
const Tile& RowPairs::lookup(Cache& cache, const Index column, const Fill& fill) {
  if (length(cache) <= column) cache.resize(column + 1);
  if (!cache[column]) cache[column] = std::make_unique<Cached>();
  Cached& entry = *cache[column];
  if (entry.tile != tile_) {
    entry.tile = tile_;
    entry.values.resize(size_);
    double* out = entry.values.data();
    for (const Run& run : runs_) {
      fill(run.count, (*right_)(run.partner, column), &(*left_)(run.first, column), out);
      out += run.count;
    }
  }
  return entry.values;
}

const Tile& RowPairs::left(const Index column) {
  return lookup(lefts_, column, [](const Index n, double, const double* x, double* out) {
    std::copy_n(x, n, out);
  });
}

const Tile& RowPairs::right(const Index column) {
  return lookup(rights_, column, [](const Index n, const double from, const double*, double* out) {
    std::fill_n(out, n, from);
  });
}

const Tile& RowPairs::difference(const Index column) {
  return lookup(differences_, column,
                [](const Index n, const double from, const double* x, double* out) {
                  Index i = 0;
                  for (; i + kPack <= n; i += kPack) at(out + i).pack = at(x + i).pack - from;
                  for (; i < n; ++i) out[i] = x[i] - from;
                });
}

const Tile& RowPairs::squared_difference(const Index column) {
  return lookup(squares_, column, routines().squared_difference);
}

}  // namespace coregp
