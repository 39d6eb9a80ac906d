// The one source of the recursions in recursion.h. Each recursion_*.cpp includes it after choosing
// an instruction set. The smoother is that of de Jong (1989), an observation at a time.
#pragma once

#include <cmath>
#include <cstring>
#include <vector>

#include "solvers/state_space/outer_products.h"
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
        filter.apply_updates();
        filter.set_step(event.step);
        filter.template move<false>();
        filter.add_process_noise();
        if (record != nullptr) record = filter.save(record);
      }
      if (record != nullptr) record = filter.save_loaded(event, record);
      filter.update(event, filter.page(tape, e));
    }
    filter.apply_updates();
  }

  static void backward(const Chain& chain, const Events events, const State adjoint,
                       const Tape tape, const Adjoints out) {
    Filter filter(chain, adjoint);
    const double* record = tape.states;
    for (Size e = 0; record != nullptr && e < events.count; ++e) {
      if (events.data[e].step >= 0) record += filter.record_size();
      record += filter.loaded_size(events.data[e]);
    }
    for (Size e = events.count - 1; e >= 0; --e) {
      const Event& event = events.data[e];
      out.explained[e] = filter.reverse_update(
          event, filter.page(tape, e),
          out.adjoint_gain == nullptr ? nullptr : out.adjoint_gain + e * filter.rows());
      if (record != nullptr) {
        out.by_step[e] = 0;
        record -= filter.loaded_size(event);
        filter.differentiate_loadings(event, filter.page(tape, e), record, out);
      }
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
        d_(chain.d),
        rows_(padded(chain.d)),
        square_(state.square),
        means_(state.means),
        n_columns_(state.n_columns),
        width_(padded(state.n_columns)),
        transitions_(chain.n_blocks),
        q_(chain.n_slots * rows()),
        work_(rows() * (rows() + 1)),
        pending_(Rows > 0 ? 0 : rows()) {}

  Size rows() const { return Rows > 0 ? Rows : rows_; }
  Size record_size() const { return d_ * (rows() + width_); }
  // The whole packs that hold a block's entries. With a fixed size, taking all rows is quicker.
  static Size first_row(const Block& block) {
    return Rows > 0 ? 0 : block.first_entry / kPack * kPack;
  }
  static Size n_rows(const Block& block) {
    const Size end = block.first_entry + block.phases * block.order * block.n_processes;
    return Rows > 0 ? Rows : padded(end) - first_row(block);
  }
  Tape page(const Tape& tape, const Size e) const {
    return {tape.innovation + e * width_, tape.gain + e * rows(), tape.variance + e, nullptr};
  }

  // What multiplies a loading's weight at an event.
  static COREGP_INLINE double multiplier(const Loading& loading, const Event& event) {
    if (loading.kind == Kind::white) return event.nugget;
    return loading.kind == Kind::linear ? event.time : 1;
  }

  struct Loadings {
    const Loading* begin() const { return first; }
    const Loading* end() const { return last; }
    const Loading* first;
    const Loading* last;
  };
  COREGP_INLINE Loadings loadings(const Event& event) const {
    const Size* const first = chain_.first_loading + event.output;
    return {chain_.loadings + first[0], chain_.loadings + first[1]};
  }

  // Calls visit(entry of the state, its loading) for each entry that the event observes.
  template <typename Visit>
  COREGP_INLINE void for_each_loading(const Event& event, const Visit& visit) const {
    for (const Loading& own : loadings(event))
      visit(own.entry, own.weight * multiplier(own, event));
  }

  // h' x.
  COREGP_INLINE double observed(const Event& event, const double* x) const {
    double sum = 0;
    for_each_loading(event, [&](const Size entry, const double h) { sum += h * x[entry]; });
    return sum;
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
      transitions_[k].template apply<Back>(chain_.blocks[k], square_, rows());
      transitions_[k].template apply<Back>(chain_.blocks[k], means_, width_);
    }
    transpose();
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      transitions_[k].template apply<Back>(chain_.blocks[k], square_, rows());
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
    const double* q = q_.data();
    for (Size k = 0; k < chain_.n_blocks; ++k) {
      const Block& block = chain_.blocks[k];
      for (Size slot = 0; slot < block.phases * block.order; ++slot, q += rows()) {
        for (Size p = 0; p < block.n_processes; ++p, total += rows(), a += rows()) {
          COREGP_EACH_PACK(row, n_rows(block)) {
            const Size i = first_row(block) + row;
            at(total + i).pack += at(a + i).pack * at(q + i).pack;
          }
        }
      }
    }
  }

  COREGP_INLINE void add_process_noise() { add_times_q(square_, chain_.b); }

  COREGP_INLINE double* save(double* record) const {
    std::memcpy(record, square_, sizeof(double) * d_ * rows());
    std::memcpy(record + d_ * rows(), means_, sizeof(double) * d_ * width_);
    return record + record_size();
  }

  COREGP_INLINE Size loaded_size(const Event& event) const {
    Size size = 0;
    for (const Loading& own : loadings(event)) size += own.parameter < 0 ? 0 : rows() + width_;
    return size;
  }

  COREGP_INLINE double* save_loaded(const Event& event, double* record) {
    for (const Loading& own : loadings(event)) {
      if (own.parameter < 0) continue;
      apply_updates();
      COREGP_EACH_PACK(i, rows()) at(record + i).pack = at(square_ + own.entry * rows() + i).pack;
      record += rows();
      for (Size c = 0; c < width_; c += kPack)
        at(record + c).pack = at(means_ + own.entry * width_ + c).pack;
      record += width_;
    }
    return record;
  }

  // A large P is slow to pass over, so its updates wait until a few can be made together.
  COREGP_INLINE void apply_updates() {
    if constexpr (Rows == 0) pending_.flush(1, square_, square_);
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
    for (Size k = 0; Rows == 0 && k < pending_.count(); ++k) {
      const double* const earlier = pending_.vector(k);
      const double factor = pending_.weight(k) * observed(event, earlier);
      COREGP_EACH_PACK(i, rows()) at(gain + i).pack += factor * at(earlier + i).pack;
    }
    COREGP_EACH_PACK(i, rows()) at(page.gain + i).pack = at(gain + i).pack;
    *page.variance = observed(event, page.gain);
    const double precision = 1 / (*page.variance + event.noise);
    const Size d = d_;
    if constexpr (Rows == 0) {
      std::memcpy(pending_.append(-precision), gain, sizeof(double) * rows());
      if (pending_.is_full()) apply_updates();
    } else {
      COREGP_EACH_PACK(i, rows()) at(gain + i).pack *= precision;
      double* const square = square_;
      for (Size j = 0; j < d; ++j) {
        const double factor = page.gain[j];
        COREGP_EACH_PACK(i, rows()) at(square + j * rows() + i).pack -= factor * at(gain + i).pack;
      }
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
    half_diagonal_ = 0.5 * precision * (1 + precision * explained);
    double* const z = work_.data();
    COREGP_EACH_PACK(i, rows()) at(z + i).pack = -precision * at(w + i).pack;
    for_each_loading(event, [&](const Size entry, const double h) {
      at(z + entry / kPack * kPack).pack += (half_diagonal_ * h) * unit(entry % kPack).pack;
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

  // Right after reverse_update(). With the event's α = v / s, the derivative for h is the smoothed
  // state m + P r times α, less that state's slope in the event's datum, P (z + h half_diagonal).
  COREGP_INLINE void differentiate_loadings(const Event& event, const Tape& page,
                                            const double* record, const Adjoints& out) const {
    const double precision = 1 / (*page.variance + event.noise);
    for (const Loading& own : loadings(event)) {
      if (own.parameter < 0) continue;
      Pack sum{};
      COREGP_EACH_PACK(i, rows()) sum -= at(record + i).pack * at(work_.data() + i).pack;
      for (Size c = 0; c < width_; c += kPack) {
        Pack smoothed = at(record + rows() + c).pack;
        for (Size j = 0; j < d_; ++j) smoothed += record[j] * at(means_ + j * width_ + c).pack;
        sum += precision * at(page.innovation + c).pack * smoothed;
      }
      out.by_parameter[own.parameter] +=
          multiplier(own, event) * (sum_of(sum) - half_diagonal_ * page.gain[own.entry]);
      record += rows() + width_;
    }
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
        if (block.kind == Kind::matern) {
          add_flow(record, block, {s, s, -1}, decay);
          if (s == 0 || s == block.order) {
            add_driven(s, block, decay);
          } else {
            add_flow(record, block, {s, s - 1, 1}, decay);
          }
        }
        if (s >= block.order) {
          add_flow(record, block, {s, s - block.order, 1}, angle);
          add_flow(record, block, {s - block.order, s, -1}, angle);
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

  COREGP_INLINE void set_twice_m(double* twice_m, double* column) {
    const Size d = d_;
    const double* source = square_;
    double sign = -1;
    for (Size c = 0; c < n_columns_; ++c) {
      if constexpr (Rows == 0) column = pending_.append(1);
      for (Size j = 0; j < d; ++j) column[j] = means_[j * width_ + c];
      if constexpr (Rows == 0) {
        if (!pending_.is_full() && c + 1 < n_columns_) continue;
        pending_.flush(sign, source, twice_m);
      } else {
        for (Size j = 0; j < d; ++j) {
          const double factor = column[j];
          COREGP_EACH_PACK(i, rows()) {
            at(twice_m + j * rows() + i).pack =
                sign * at(source + j * rows() + i).pack + factor * at(column + i).pack;
          }
        }
      }
      source = twice_m;
      sign = 1;
    }
  }

  // An entry of the generator F, between two slots of a block.
  struct Coupling {
    Size to;
    Size from;
    double rate;
  };

  // Adds that entry times the sum over the processes of (2 M P + r m')[to, from].
  COREGP_INLINE void add_flow(const double* record, const Block& block, const Coupling coupling,
                              Pack& total) const {
    const Size to = block.first_entry + coupling.to * block.n_processes;
    const Size from = block.first_entry + coupling.from * block.n_processes;
    Pack sum{};
    const double* m = work_.data() + to * rows();
    const double* p = record + from * rows();
    for (Size process = 0; process < block.n_processes; ++process, m += rows(), p += rows()) {
      Pack own{};
      COREGP_EACH_PACK(i, rows()) own += at(m + i).pack * at(p + i).pack;
      sum += own;
    }
    const Size size = block.n_processes * width_;
    const double* const r = means_ + to * width_;
    const double* const mean = record + d_ * rows() + from * width_;
    for (Size i = 0; i < size; i += kPack) sum += at(r + i).pack * at(mean + i).pack;
    total += coupling.rate * sum;
  }

  // Adds <M, driving noise>, for the slot that the noise enters.
  COREGP_INLINE void add_driven(const Size slot, const Block& block, Pack& total) const {
    const Size first = (block.first_entry + slot * block.n_processes) * rows();
    COREGP_EACH_PACK(row, n_rows(block)) {
      const Size i = first_row(block) + row;
      Pack sum{};
      for (Size j = first + i; j < first + block.n_processes * rows(); j += rows()) {
        sum += at(work_.data() + j).pack * at(chain_.b + j).pack;
      }
      total += (Transition::intensity(block.order) / 2) * sum *
               at(chain_.masks + (block.first_slot + slot) * rows() + i).pack;
    }
  }

  const Chain chain_;
  const Size d_;
  const Size rows_;
  double* const square_;
  double* const means_;
  const Size n_columns_;
  const Size width_;
  std::vector<Transition> transitions_;
  double step_ = -1;
  double half_diagonal_ = 0;  // of the last reverse_update(), which leaves its z in work_
  std::vector<double> q_;
  std::vector<double> work_;
  OuterProducts pending_;  // unused with a fixed size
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
