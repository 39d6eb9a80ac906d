#include "solvers/state_space/pass.h"

#include <algorithm>
#include <array>

#include "linalg/products.h"
#include "linalg/session.h"

namespace coregp::state_space {

Belief::Belief(const Index d, const Index n_columns)
    : square(Matrix::Zero(padded(d), padded(d))),
      means(Matrix::Zero(padded(n_columns), d)),
      n_columns(n_columns) {}

Belief Belief::mixed(const Matrix& mix) const {
  Belief result(means.cols(), mix.cols());
  result.square = square;
  add_product(1, transposed(mix), means.topRows(n_columns), result.means.topRows(mix.cols()));
  return result;
}

void Pass::reset(const Index n_columns) {
  innovation.setZero(padded(n_columns), size());
  variance.resize(size());
}

void Pass::forward(const Dynamics& dynamics, Belief& belief, const Index begin, const Index end) {
  gain.resize(belief.square.rows(), size());
  if (sums != nullptr) {
    const auto steps =
        std::count_if(events.begin(), events.end(), [](const Event& e) { return e.step >= 0; });
    const Index columns = steps * dynamics.size() + size() * dynamics.most_loaded();
    states_.resize(std::max(length(states_), columns * (gain.rows() + innovation.rows())));
  }
  const Tape tape{&innovation(0, begin), &gain(0, begin), &variance[begin],
                  sums == nullptr ? nullptr : states_.data()};
  recursions(dynamics.size())
      .forward(dynamics.chain(), {&events[begin], end - begin}, belief.state(), tape);
}

void Pass::backward(const Dynamics& dynamics, Belief& adjoint) {
  explained.resize(size());
  Tape tape{innovation.data(), gain.data(), variance.data(), nullptr};
  Adjoints out{explained.data(), nullptr, nullptr, nullptr, nullptr, nullptr};
  if (keeps_adjoint_gain) {
    adjoint_gain.resize(gain.rows(), size());
    out.adjoint_gain = adjoint_gain.data();
  }
  if (sums != nullptr) {
    by_step.resize(size());
    tape.states = states_.data();
    out = {out.explained,          out.adjoint_gain,          sums->by_b.data(),
           sums->by_blocks.data(), sums->by_parameter.data(), by_step.data()};
  }
  recursions(dynamics.size())
      .backward(dynamics.chain(), {events.data(), size()}, adjoint.state(), tape, out);
}

void Pass::add_gram(Matrix& gram) const {
  Vector precisions(size());
  for (Index e = 0; e < size(); ++e) precisions[e] = precision(e);
  const Matrix columns = innovation.topRows(gram.rows()).transpose();
  add_product(1, transposed(columns), Matrix(precisions.asDiagonal() * columns), gram);
}

void pipeline(const Index count, const Stage& first, const Stage& second) {
  std::array<Pass, 2> passes;
  first(0, passes[0]);
  for (Index k = 1; k < count; ++k) {
    parallel_for(2, [&](const Index stage, int) {
      if (stage == 0) second(k - 1, passes[(k - 1) % 2]);
      if (stage == 1) first(k, passes[k % 2]);
    });
  }
  second(count - 1, passes[(count - 1) % 2]);
}

}  // namespace coregp::state_space
