// A kernel at given parameter values. It keeps working arrays, so each thread makes its own.
#pragma once

#include <memory>

#include "kernels/markov.h"
#include "kernels/metric.h"
#include "kernels/pairs.h"
#include "kernels/spec.h"
#include "linalg/routines.h"

namespace coregp {

// The array scale * a * b, left unmultiplied so that a sum over it is one dot product.
struct Derivative {
  double scale;
  const Tile& a;
  const Tile& b;

  double sum() const { return scale * routines().dot(a.size(), a.data(), b.data()); }
  Tile values() const {
    Tile result(a.size());
    routines().multiply(a.size(), scale, a.data(), b.data(), result.data());
    return result;
  }
};

// Which of a pair's points an input derivative refers to. With `difference`, the derivative is
// that for the left point, and its negative is that for the right one.
enum class Point { left, right, difference };

// Receives derivatives as the walk over a kernel tree produces them.
class Sink {
 public:
  virtual ~Sink() = default;
  // With respect to a parameter, on its natural scale.
  virtual void add(Index parameter, const Derivative& derivative) = 0;
  // With respect to a shifted input column.
  virtual void add_input(Index /*column*/, Point /*point*/, const Derivative& /*derivative*/) {}
};

// Sums each derivative into a gradient vector.
class GradientSink final : public Sink {
 public:
  explicit GradientSink(Vector& gradient) : gradient_(gradient) {}
  void add(const Index parameter, const Derivative& derivative) override {
    gradient_[parameter] += derivative.sum();
  }

 private:
  Vector& gradient_;
};

// What a kernel reads of its own columns: nothing, whether two points are equal, the number of an
// output or a level, or their values.
enum class Reads { nothing, equality, index, values };

class Kernel {
 public:
  // These two hold for a type, whatever its parameters. A subclass may declare its own.
  static constexpr Reads kReads = Reads::values;
  static MarkovForm markov_form(const KernelSpec& spec) { return MarkovForm::none(spec); }

  virtual ~Kernel() = default;
  // k(x, x') for each pair; valid until the next call.
  virtual const Tile& evaluate(Pairs& pairs) = 0;
  // Sends `weight` times each derivative to `sink`, for the pairs last evaluated.
  virtual void differentiate(Pairs& pairs, const Tile& weight, Sink& sink) = 0;
  // Adds the columns that it measures distance along.
  virtual void extend(Metric& /*metric*/) const {}
};

// The kernel keeps a reference to `spec`. Throws if the spec does not suit its type.
std::unique_ptr<Kernel> make_kernel(const KernelSpec& spec, const Vector& parameters);
// What the spec's type declares. The form points into `spec`.
Reads reads_of(const KernelSpec& spec);
MarkovForm markov_form_of(const KernelSpec& spec);

}  // namespace coregp
