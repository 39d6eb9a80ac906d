// The one source of the recursions in recursion.h. Each recursion_*.cpp includes it after choosing
// an instruction set. The smoother is that of de Jong (1989), an observation at a time.
#pragma once

#include <cmath>
#include <cstring>
#include <vector>

#include "solvers/state_space/transition.h"

namespace coregp::state_space {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

// `Rows` is padded(d), or 0 if that is known only at run time.
template <Size Rows>
class Filter {
 public:
  static void forward(const Chain& chain, const Events events, const State state, const Tape tape) {
    Filter filter(chain, state);
    double* record = tape.states;
    for (Size e = 0; e < events.count; ++e) {
      const Event& event = events.data[e];
      if (event.step >= 0) {
        filter.set_step(event.step);
        filter.template move<false>();
        filter.add_process_noise();
        if (record != nullptr) record = filter.save(record);
      }
      filter.update(event, filter.page(tape, e));
    }
  }

  static void backward(const Chain& chain, const Events events, const State adjoint,
                       const Tape tape, const Adjoints out) {
    Filter filter(chain, adjoint);
    const double* record = tape.states;
    for (Size e = 0; record != nullptr && e < events.count; ++e) {
      if (events.data[e].step >= 0) record += filter.record_size();
    }
    for (Size e = events.count - 1; e >= 0; --e) {
      const Event& event = events.data[e];
      out.explained[e] = filter.reverse_update(
          event, filter.page(tape, e),
          out.adjoint_gain == nullptr ? nullptr : out.adjoint_gain + e * filter.rows());
      if (record != nullptr) out.by_step[e] = 0;
      if (event.step < 0) continue;
      filter.set_step(event.step);
      if (record != nullptr) {
        record -= filter.record_size();
        out.by_step[e] = filter.differentiate_step(record, out);
      }
      filter.template move<true>();
    }
  }

 private:
  Filter(const Chain& chain, const State& state)
      : chain_(chain),
        d_(chain.n_slots * chain.n_outputs),
        square_(state.square),
        means_(state.means),
        n_columns_(state.n_columns),
        width_(padded(state.n_columns)),
        transitions_(chain.n_blocks),
        q_(chain.n_slots * rows()),
        work_(rows() * (rows() + 1)) {}

  Size rows() const { return Rows > 0 ? Rows : padded(d_); }
  Size record_size() const { return d_ * (rows() + width_); }
  Tape page(const Tape& tape, const Size e) const {
    return {tape.innovation + e * width_, tape.gain + e * rows(), tape.variance + e, nullptr};
  }

  // Calls visit(entry of the state, its loading) for each block that the event observes.
  template <typename Visit>
  COREGP_INLINE void for_each_loading(const Event& event, const Visit& visit) const {
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      const Block& block = chain_.blocks[k];
      if (block.kind == Kind::white && !event.has_nugget) continue;
      visit((block.first_slot + block.order - 1) * chain_.n_outputs + event.output,
            block.kind == Kind::linear ? event.time : 1.0);
    }
  }

  // Also spreads Q over q_, a column per slot, so that B ⊗ Q is an element-wise product.
  COREGP_INLINE void set_step(const double step) {
    if (step == step_) return;
    step_ = step;
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      const Block& block = chain_.blocks[k];
      Transition& transition = transitions_[k];
      transition.set(block, step);
      for (Size phase = 0; phase < block.phases; ++phase) {
        const Size first = (block.first_slot + phase * block.order) * rows();
        for (Size j = 0; j < block.order; ++j) {
          COREGP_EACH_PACK(i, rows()) {
            const double* const mask = chain_.masks + first + i;
            Pack sum = transition.q[j][0] * at(mask).pack;
            if (block.order > 1) sum += transition.q[j][1] * at(mask + rows()).pack;
            if (block.order > 2) sum += transition.q[j][2] * at(mask + 2 * rows()).pack;
            at(&q_[first + j * rows() + i]).pack = sum;
          }
        }
      }
    }
  }

  // P <- A P A' and m <- A m; or N <- A' N A and r <- A' r.
  template <bool Back>
  COREGP_INLINE void move() {
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      transitions_[k].template apply<Back>(chain_.blocks[k], square_, chain_.n_outputs * rows());
      transitions_[k].template apply<Back>(chain_.blocks[k], means_, chain_.n_outputs * width_);
    }
    transpose();
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      transitions_[k].template apply<Back>(chain_.blocks[k], square_, chain_.n_outputs * rows());
    }
  }

  COREGP_INLINE void transpose() {
    const Size stride = rows();
    double* const square = square_;
    for (Size j = 0; j < stride; j += kPack) {
      for (Size i = j; i < stride; i += kPack) {
        double* const below = square + j * stride + i;
        double* const above = square + i * stride + j;
        const Transposed flipped(below, stride);
        if (i > j) Transposed(above, stride).store(below, stride);
        flipped.store(above, stride);
      }
    }
  }

  // total += a ∘ (1 ⊗ Q).
  COREGP_INLINE void add_times_q(double* total, const double* a) const {
    for (Size slot = 0; slot < chain_.n_slots; ++slot) {
      const double* const q = &q_[slot * rows()];
      for (Size p = 0; p < chain_.n_outputs; ++p, total += rows(), a += rows()) {
        COREGP_EACH_PACK(i, rows()) at(total + i).pack += at(a + i).pack * at(q + i).pack;
      }
    }
  }

  COREGP_INLINE void add_process_noise() { add_times_q(square_, chain_.b); }

  COREGP_INLINE double* save(double* record) const {
    std::memcpy(record, square_, sizeof(double) * d_ * rows());
    std::memcpy(record + d_ * rows(), means_, sizeof(double) * d_ * width_);
    return record + record_size();
  }

  COREGP_INLINE void update(const Event& event, const Tape& page) {
    // With a fixed size, these stay in registers.
    double local[Rows > 0 ? Rows : 1];
    double* const gain = Rows > 0 ? local : work_.data();
    COREGP_EACH_PACK(i, rows()) at(gain + i).pack = Pack{};
    for_each_loading(event, [&](const Size entry, const double h) {
      COREGP_EACH_PACK(i, rows()) at(gain + i).pack += h * at(square_ + entry * rows() + i).pack;
      for (Size c = 0; c < width_; c += kPack) {
        at(page.innovation + c).pack -= h * at(means_ + entry * width_ + c).pack;
      }
    });
    COREGP_EACH_PACK(i, rows()) at(page.gain + i).pack = at(gain + i).pack;
    double variance = 0;
    for_each_loading(event,
                     [&](const Size entry, const double h) { variance += h * page.gain[entry]; });
    *page.variance = variance;
    const double precision = 1 / (variance + event.noise);
    COREGP_EACH_PACK(i, rows()) at(gain + i).pack *= precision;
    double* const square = square_;
    const Size d = d_;
    for (Size j = 0; j < d; ++j) {
      const double factor = page.gain[j];
      COREGP_EACH_PACK(i, rows()) at(square + j * rows() + i).pack -= factor * at(gain + i).pack;
    }
    const Size width = width_;
    for (Size c = 0; c < width; c += kPack) {
      const Pack surprise = precision * at(page.innovation + c).pack;
      double* mean = means_ + c;
      for (Size j = 0; j < d; ++j, mean += width) at(mean).pack += page.gain[j] * surprise;
    }
  }

  // With k = P h and w = N k: r += h (v - k' r) / s, and N += h h' (s + k' w) / s² - (h w' + w h')
  // / s.
  COREGP_INLINE double reverse_update(const Event& event, const Tape& page, double* adjoint_gain) {
    double local[Rows > 0 ? Rows : 1];
    double* const w = Rows > 0 ? local : work_.data() + rows();
    double* const square = square_;
    const Size d = d_;
    const Size width = width_;
    COREGP_EACH_PACK(i, rows()) at(w + i).pack = Pack{};
    for (Size j = 0; j < d; ++j) {
      const double factor = page.gain[j];
      COREGP_EACH_PACK(i, rows()) at(w + i).pack += factor * at(square + j * rows() + i).pack;
    }
    Pack sum = Pack{};
    COREGP_EACH_PACK(i, rows()) sum += at(w + i).pack * at(page.gain + i).pack;
    const double explained = sum_of(sum);
    if (adjoint_gain != nullptr)
      COREGP_EACH_PACK(i, rows()) at(adjoint_gain + i).pack = at(w + i).pack;
    for (Size c = 0; c < width; c += kPack) {
      Pack residual = at(page.innovation + c).pack;
      const double* mean = means_ + c;
      for (Size j = 0; j < d; ++j, mean += width) residual -= page.gain[j] * at(mean).pack;
      at(page.innovation + c).pack = residual;
    }

    // The change of N is h z' + z h'.
    const double precision = 1 / (*page.variance + event.noise);
    const double half_diagonal = 0.5 * precision * (1 + precision * explained);
    double* const z = work_.data();
    COREGP_EACH_PACK(i, rows()) at(z + i).pack = -precision * at(w + i).pack;
    for_each_loading(event, [&](const Size entry, const double h) {
      at(z + entry / kPack * kPack).pack += (half_diagonal * h) * unit(entry % kPack).pack;
    });
    for_each_loading(event, [&](const Size entry, const double h) {
      const Pack lane = h * unit(entry % kPack).pack;
      double* row = square + entry / kPack * kPack;
      for (Size j = 0; j < d; ++j, row += rows()) at(row).pack += z[j] * lane;
      COREGP_EACH_PACK(i, rows()) at(square + entry * rows() + i).pack += h * at(z + i).pack;
      for (Size c = 0; c < width; c += kPack) {
        at(means_ + entry * width + c).pack += (h * precision) * at(page.innovation + c).pack;
      }
    });
    return explained;
  }

  // The derivative for the predicted covariance is M = (r r' - N) / 2. A block with generator F
  // moves P at the rate F P + P F' + its driving noise, and m at the rate F m. Returns the
  // derivative for the length of the step.
  COREGP_INLINE double differentiate_step(const double* record, const Adjoints& out) {
    double* const twice_m = work_.data();
    set_twice_m(twice_m, twice_m + rows() * rows());
    add_times_q(out.by_b, twice_m);
    if (std::isinf(step_)) return 0;

    double by_step = 0;
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      const Block& block = chain_.blocks[k];
      // Beyond this, the derivative is less than the rounding error that the step would multiply.
      if (block.rate * step_ > 50) continue;
      Pack decay{};
      Pack angle{};
      for (Size s = 0; s < block.phases * block.order; ++s) {
        const Size slot = block.first_slot + s;
        if (block.kind == Kind::matern) {
          add_flow(record, {slot, slot, -1}, decay);
          if (s == 0 || s == block.order) {
            add_driven(slot, block, decay);
          } else {
            add_flow(record, {slot, slot - 1, 1}, decay);
          }
        }
        if (s >= block.order) {
          add_flow(record, {slot, slot - block.order, 1}, angle);
          add_flow(record, {slot - block.order, slot, -1}, angle);
        }
      }
      const double by_decay = sum_of(decay);
      const double by_angle = sum_of(angle);
      out.by_blocks[2 * k] += step_ * by_decay;
      out.by_blocks[2 * k + 1] += step_ * by_angle;
      by_step += block.rate * by_decay + block.frequency * by_angle;
    }
    return by_step;
  }

  COREGP_INLINE void set_twice_m(double* twice_m, double* column) const {
    const Size d = d_;
    const double* source = square_;
    double sign = -1;
    for (Size c = 0; c < n_columns_; ++c) {
      for (Size j = 0; j < d; ++j) column[j] = means_[j * width_ + c];
      for (Size j = 0; j < d; ++j) {
        const double factor = column[j];
        COREGP_EACH_PACK(i, rows()) {
          at(twice_m + j * rows() + i).pack =
              sign * at(source + j * rows() + i).pack + factor * at(column + i).pack;
        }
      }
      source = twice_m;
      sign = 1;
    }
  }

  // An entry of the generator F, between two slots.
  struct Coupling {
    Size to;
    Size from;
    double rate;
  };

  // Adds that entry times the sum over the outputs of (2 M P + r m')[to, from].
  COREGP_INLINE void add_flow(const double* record, const Coupling coupling, Pack& total) const {
    Pack sum{};
    const double* m = work_.data() + coupling.to * chain_.n_outputs * rows();
    const double* p = record + coupling.from * chain_.n_outputs * rows();
    for (Size output = 0; output < chain_.n_outputs; ++output, m += rows(), p += rows()) {
      Pack own{};
      COREGP_EACH_PACK(i, rows()) own += at(m + i).pack * at(p + i).pack;
      sum += own;
    }
    const Size size = chain_.n_outputs * width_;
    const double* const r = means_ + coupling.to * size;
    const double* const mean = record + d_ * rows() + coupling.from * size;
    for (Size i = 0; i < size; i += kPack) sum += at(r + i).pack * at(mean + i).pack;
    total += coupling.rate * sum;
  }

  // Adds <M, driving noise>, for the slot that the noise enters.
  COREGP_INLINE void add_driven(const Size slot, const Block& block, Pack& total) const {
    const Size first = slot * chain_.n_outputs * rows();
    COREGP_EACH_PACK(i, rows()) {
      Pack sum{};
      for (Size j = first + i; j < first + chain_.n_outputs * rows(); j += rows()) {
        sum += at(work_.data() + j).pack * at(chain_.b + j).pack;
      }
      total += (Transition::intensity(block.order) / 2) * sum *
               at(chain_.masks + slot * rows() + i).pack;
    }
  }

  const Chain chain_;
  const Size d_;
  double* const square_;
  double* const means_;
  const Size n_columns_;
  const Size width_;
  std::vector<Transition> transitions_;
  double step_ = -1;
  std::vector<double> q_;
  std::vector<double> work_;
};

struct Body {
  template <Size Rows>
  static Recursions of_size() {
    return {Filter<Rows>::forward, Filter<Rows>::backward};
  }

  // Fixed sizes repay their compile time only where the packs fit a register.
  template <bool WithFixedSizes>
  static Recursions choose(const Size d) {
    if constexpr (WithFixedSizes) {
      if (d <= 4) return of_size<4>();
      if (d <= 8) return of_size<8>();
      if (d <= 12) return of_size<12>();
    }
    return of_size<0>();
  }
};

}  // namespace
}  // namespace coregp::state_space
