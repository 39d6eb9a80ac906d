// The Matérn kernel of any smoothness ν: k = v 2^(1-ν) s^ν K_ν(s) / Γ(ν), with s = √(2ν) r.
//
// No Bessel function is needed, because the kernel is a mixture of RBF kernels: k = v E[e^-x], with
// x = r² / (2w) and w gamma distributed with shape and rate ν. Over u = log w the integrand is
// smooth and dies out at both ends, so the trapezoidal rule is exact to rounding. The same sum
// gives the derivative in ν, and the Taylor series in r² that are kept in a table.
#pragma once

#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>

#include "kernels/radial.h"

namespace coregp {

// k / v at one smoothness, to about 1e-14. Threads may share it. It holds eight polynomials for
// each doubling of r², and works out a doubling when it is first needed.
class MaternTable {
 public:
  static constexpr int kTerms = 11;
  using Polynomial = std::array<double, kTerms>;

  // The Taylor coefficients in δ = r² / centre - 1, for |δ| ≤ 1/17.
  struct Piece {
    double inverse_centre;
    Polynomial value;
    Polynomial by_smoothness;
  };

  // A kernel is made anew for each thread and block of points, so the latest tables are kept.
  static std::shared_ptr<MaternTable> at(const double smoothness) {
    static std::mutex mutex;
    static std::deque<std::pair<double, std::shared_ptr<MaternTable>>> latest;
    const std::lock_guard<std::mutex> lock(mutex);
    for (const auto& [key, table] : latest) {
      if (key == smoothness) return table;
    }
    if (latest.size() == kKeptTables) latest.pop_back();
    return latest.emplace_front(smoothness, std::make_shared<MaternTable>(smoothness)).second;
  }

  explicit MaternTable(const double smoothness) {
    // Beyond these, the kernel has reached its limit: white noise, or the RBF kernel.
    const double nu = smoothness > 1e-15 ? std::min(smoothness, 1e15) : 1e-15;
    const double step = 1 / std::sqrt(20 + 2.5 * nu);
    // The density of u is proportional to exp(ν score(u)).
    const auto score = [](const double u) { return u - std::expm1(u); };
    const auto matters = [&](const double u) {
      return u > kLowestLog && nu * score(u) > -kNegligible;
    };
    int top = 0;
    while (matters(step * (top + 1))) ++top;
    for (int j = top; matters(step * j); --j) {
      const double u = step * j;
      nodes_.push_back({0.5 * std::exp(-u), std::exp(nu * score(u)), score(u)});
    }
    // Below the last node, e^-x is 0 and the weights form a geometric series.
    const double ratio = 1 / std::expm1(nu * step);
    double total = nodes_.back().weight * ratio;
    double total_score = total * (nodes_.back().score - step * (1 + ratio));
    for (const Node& node : nodes_) {
      total += node.weight;
      total_score += node.weight * node.score;
    }
    for (Node& node : nodes_) {
      node.weight /= total;
      node.score -= total_score / total;
    }
  }

  // The leading bits of a double number its doubling, and then the eighth of that.
  const Piece& piece(const double r2) {
    if (!(r2 >= kLowestSquare)) return kAtZero;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &r2, sizeof bits);
    const Octave* octave = octaves_[bits >> 52U].load(std::memory_order_acquire);
    return (octave != nullptr ? *octave : fill(bits >> 52U))[bits >> 49U & 7U];
  }

 private:
  using Octave = std::array<Piece, 8>;
  struct Node {
    double rate;    // x / r²
    double weight;  // of the trapezoidal rule
    double score;   // the derivative of the weight's log in ν
  };

  const Octave& fill(const std::uint64_t exponent) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const Octave* done = octaves_[exponent].load()) return *done;
    Octave& octave = filled_.emplace_back();
    for (int i = 0; i < 8; ++i) {
      octave[i] = expand(std::ldexp(1 + (i + 0.5) / 8, static_cast<int>(exponent) - 1023));
    }
    octaves_[exponent].store(&octave, std::memory_order_release);
    return octave;
  }

  // Each node adds its weight times e^(-x (1 + δ)) = e^-x Σ (-x)^i δ^i / i!.
  Piece expand(const double centre) const {
    Piece piece{1 / centre, {}, {}};
    for (const Node& node : nodes_) {
      const double x = node.rate * centre;
      if (x > kNegligible) break;
      double term = node.weight * std::exp(-x);
      for (int i = 0; i < kTerms; ++i) {
        piece.value[i] += term;
        piece.by_smoothness[i] += term * node.score;
        term *= -x / (i + 1);
      }
    }
    return piece;
  }

  static constexpr std::size_t kKeptTables = 32;
  // e^-45 is far below rounding error.
  static constexpr double kNegligible = 45;
  // Shorter distances count as zero, so no node is needed below this u.
  static constexpr double kLowestSquare = 1e-290;
  static constexpr double kLowestLog = -680;
  static constexpr Piece kAtZero{0, {1}, {}};

  std::vector<Node> nodes_;                                 // from the highest u down
  std::array<std::atomic<const Octave*>, 2048> octaves_{};  // by the exponent of r²
  std::deque<Octave> filled_;
  std::mutex mutex_;
};

class Matern final : public Radial {
 public:
  Matern(const KernelSpec& spec, const Vector& parameters)
      : Radial(spec, parameters, 1),
        table_(MaternTable::at(extra())),
        is_held_(spec.held_value(spec.n_parameters - 1).has_value()) {}

  static MarkovForm markov_form(const KernelSpec& spec) {
    const double order = spec.held_value(spec.n_parameters - 1).value_or(0) + 0.5;
    if (order == 1 || order == 2 || order == 3) {
      return MarkovForm::matern(spec, static_cast<Index>(order));
    }
    MarkovForm form = MarkovForm::none(spec);
    form.obstacle = "`matern_kernel()` needs its smoothness held at 0.5, 1.5 or 2.5";
    return form;
  }

 private:
  using Piece = MaternTable::Piece;

  // `f(piece, δ)` for each pair.
  template <typename Function>
  Tile look_up(const Function& f) const {
    MaternTable& table = *table_;
    return r2_.unaryExpr([&](const double r2) {
      const Piece& piece = table.piece(r2);
      return f(piece, r2 * piece.inverse_centre - 1);
    });
  }

  // Σ coefficient(i) δ^i for i below `Terms`, by Horner's rule.
  template <int Terms, typename Coefficient>
  static double polynomial(const double delta, const Coefficient& coefficient) {
    double sum = coefficient(Terms - 1);
#pragma GCC unroll 16
    for (int i = Terms - 2; i >= 0; --i) sum = sum * delta + coefficient(i);
    return sum;
  }

  void evaluate_profile() override {
    value_ = look_up([](const Piece& piece, const double delta) {
      return polynomial<MaternTable::kTerms>(delta, [&](const int i) { return piece.value[i]; });
    });
    value_ = variance() * value_.min(1);
  }

  void weighted_slope(const Tile& weight, Tile& slope) override {
    slope = look_up([](const Piece& piece, const double delta) {
      const auto coefficient = [&](const int i) { return (i + 1) * piece.value[i + 1]; };
      return piece.inverse_centre * polynomial<MaternTable::kTerms - 1>(delta, coefficient);
    });
    slope *= variance() * weight;
  }

  void differentiate_extra(const Tile& weight, Sink& sink) override {
    if (is_held_) return;
    const Tile by_smoothness = look_up([](const Piece& piece, const double delta) {
      const auto coefficient = [&](const int i) { return piece.by_smoothness[i]; };
      return polynomial<MaternTable::kTerms>(delta, coefficient);
    });
    sink.add(extra_index(), {variance(), weight, by_smoothness});
  }

  const std::shared_ptr<MaternTable> table_;
  const bool is_held_;
};

}  // namespace coregp
