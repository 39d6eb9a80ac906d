#include "inference/optimizer.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "linalg/spectrum.h"

namespace coregp {
namespace {
double knob(const char* name, double fallback) { const char* v = std::getenv(name); return v ? std::atof(v) : fallback; }

struct Step {
  Vector change;
  double gain;
  double length;
};

// The quadratic model with its curvature made positive by taking absolute eigenvalues. That deals
// with the flat directions that rotate W, and turns saddles into slopes.
class TrustModel {
 public:
  TrustModel(const Vector& gradient, const Matrix& curvature, const Vector& scale)
      : scale_(scale),
        spectrum_(scale.asDiagonal() * curvature * scale.asDiagonal()),
        slopes_(product(transposed(spectrum_.vectors), Vector(scale.cwiseProduct(gradient)))),
        stiffness_(spectrum_.values.cwiseAbs()) {}

  Step step(const double radius) const {
    const auto at = [&](const double damping) -> Vector {
      return slopes_.array() / (stiffness_.array() + damping);
    };
    double damping = 1e-10;
    Vector step = at(damping);
    // Newton's method on 1 / |step|, which is nearly linear in the damping.
    for (int i = 0; i < 50 && step.norm() > 1.01 * radius; ++i) {
      const double rate = (step.array().square() / (stiffness_.array() + damping)).sum();
      damping += step.squaredNorm() / rate * (step.norm() / radius - 1);
      step = at(damping);
    }
    return finish(step, slopes_.dot(step) - 0.5 * stiffness_.dot(step.cwiseAbs2()));
  }

  // Along the direction in which the objective curves upwards most.
  Step escape(const double radius) const {
    Vector step = Vector::Zero(slopes_.size());
    step[0] = slopes_[0] < 0 ? -radius : radius;
    return finish(step, slopes_.dot(step) - 0.5 * spectrum_.values[0] * radius * radius);
  }

 private:
  Step finish(const Vector& step, const double gain) const {
    return {scale_.cwiseProduct(Vector(product(spectrum_.vectors, step))), gain, step.norm()};
  }

  const Vector scale_;
  const Spectrum spectrum_;
  const Vector slopes_;
  const Vector stiffness_;
};

}  // namespace

Optimum maximize(Model& model, const ParameterMap& map, const Evaluate& evaluate,
                 const Optimum& start, const Stopping& stopping) {
  const bool trace = knob("TRACE", 0) > 0;
  const double qn = knob("QN", 1), qnat = knob("QNAT", 3), pw = knob("PW", 0), esc = knob("ESC", 0.01), mem = knob("MEM", 5);
  Optimum best = start;
  Vector z = map.coordinates(best.parameters);
  Quadratic here = map.quadratic(z, model.differentiate(map.indices()));
  best.sites = model.sites();
  double radius = knob("RAD", 1);
  double escape_radius = 0.3;
  std::vector<std::pair<Vector, Vector>> secants;
  bool use_secants = true;
  best.outcome = Outcome::iteration_limit;
  for (Index iteration = 0; iteration < stopping.max_iterations; ++iteration) {
    Matrix plain = here.information + here.bending;
    Vector scale = (here.information.diagonal().array().abs() / 10 + 1).pow(-0.5 * pw);
    Vector gradient = here.gradient;
    for (Index k = 0; k < z.size(); ++k) {
      if (map.is_blocked(k, z, gradient)) scale[k] = 0;
    }
    if (!plain.allFinite() || !gradient.allFinite()) { best.outcome = Outcome::stalled; break; }
    Matrix corrected = plain;
    if (!secants.empty()) {
      if (qn == 1 || qn == 3) {
        const Spectrum sp(plain);
        corrected = square(Matrix(sp.vectors * sp.values.cwiseAbs().cwiseSqrt().asDiagonal()));
      }
      for (const auto& [s, y] : secants) {
        const Vector hs = product(corrected, s);
        if (qn == 1 || qn == 3) {
          const double shs = s.dot(hs);
          if (!(shs > 0)) continue;
          double sy = s.dot(y);
          Vector r = y;
          const double dm = knob("DM", 0.2);
          if (sy < dm * shs) { const double t = (1 - dm) * shs / (shs - sy); r = t * y + (1 - t) * hs; sy = s.dot(r); }
          corrected += square(r) / sy - square(hs) / shs;
        } else {
          const Vector r = y - hs;
          if (std::abs(r.dot(s)) > 1e-3 * r.norm() * s.norm()) corrected += square(r) / r.dot(s);
        }
      }
    }
    const TrustModel base(gradient, plain, scale);
    const TrustModel trust = use_secants && !secants.empty() ? TrustModel(gradient, corrected, scale) : base;
    const double remaining = trust.step(1).gain;
    Step step = trust.step(radius);
    bool escaping = false;
    if (remaining < esc && escape_radius > 0.01) {
      const Step away = base.escape(escape_radius);
      if (away.gain > std::max(1e-3, 30 * remaining)) { step = away; escaping = true; }
    }
    if (!escaping && (remaining < stopping.tolerance || (remaining < 1e-3 && best.value < stopping.incumbent - 0.001))) {
      best.outcome = Outcome::converged;
      break;
    }
    if (radius < 1e-9 || step.gain < 1e-3 * stopping.tolerance) {
      best.outcome = remaining < 1e-2 ? Outcome::precision_limit : Outcome::stalled;
      break;
    }
    const Vector next = map.move(z, step.change);
    const Vector parameters = map.values(next, best.parameters);
    const double value = evaluate(parameters, std::clamp(1e-3 * step.gain, Model::kFullAccuracy, 0.1));
    const double ratio = (value - best.value) / step.gain;
    if (trace) std::printf("%3ld v %.7f rem %.2e gain %.2e ratio %6.2f len %.2e rad %.2e %s %s\n", iteration, best.value, remaining, step.gain, ratio, step.length, radius, escaping ? "esc" : "", use_secants && !secants.empty() ? "qn" : "");
    if (escaping) {
      if (!(ratio > 0)) escape_radius /= 4;
    } else if (!(ratio > 0.25)) {
      radius = step.length * (ratio > 0 ? 0.5 : std::max(knob("SHR", 0.25), 1 / (2 - ratio)));
    } else if (ratio > 0.7) {
      radius = std::min(4.0, std::max(radius, 2 * step.length));
    }
    if (!(ratio > 0)) { if (knob("CLR", 1)) secants.clear(); continue; }
    Quadratic there = map.quadratic(next, model.differentiate(map.indices()));
    const Vector s = next - z;
    const Vector y = here.gradient - there.gradient;
    if (qn > 0 && value - best.value < qnat && !escaping) {
      if (qn >= 2 && !secants.empty()) use_secants = std::abs(s.dot(y - product(corrected, s))) < std::abs(s.dot(y - product(plain, s)));
      secants.emplace_back(s, y);
      if (secants.size() > mem) secants.erase(secants.begin());
    } else secants.clear();
    z = next;
    here = std::move(there);
    best.parameters = parameters;
    best.value = value;
    best.sites = model.sites();
  }
  return best;
}

}  // namespace coregp
