// Every kernel type, by the name that R gives it.
#include <map>
#include <stdexcept>

#include "kernels/clock.h"
#include "kernels/composite.h"
#include "kernels/constant.h"
#include "kernels/coregionalization.h"
#include "kernels/cosine.h"
#include "kernels/delay.h"
#include "kernels/effect.h"
#include "kernels/group.h"
#include "kernels/half_integer_matern.h"
#include "kernels/harmonic.h"
#include "kernels/levels.h"
#include "kernels/linear.h"
#include "kernels/matern.h"
#include "kernels/periodic.h"
#include "kernels/plane.h"
#include "kernels/rational_quadratic.h"
#include "kernels/rbf.h"
#include "kernels/rotation.h"
#include "kernels/spherical.h"
#include "kernels/white_noise.h"

namespace coregp {
namespace {

struct KernelType {
  decltype(&make_kernel) make;
  Reads reads;
  decltype(&markov_form_of) markov_form;
};

template <typename Type>
std::unique_ptr<Kernel> make(const KernelSpec& spec, const Vector& parameters) {
  return std::make_unique<Type>(spec, parameters);
}

template <typename Type>
constexpr KernelType kType{make<Type>, Type::kReads, Type::markov_form};

const KernelType& type_of(const KernelSpec& spec) {
  static const std::map<std::string, KernelType> types{
      {"clock", kType<Clock>},
      {"constant", kType<Constant>},
      {"coregionalization", kType<Coregionalization>},
      {"cosine", kType<Cosine>},
      {"delay", kType<Delay>},
      {"effect", kType<Effect>},
      {"group", kType<Group>},
      {"harmonic", kType<Harmonic>},
      {"levels", kType<Levels>},
      {"linear", kType<Linear>},
      {"matern", kType<Matern>},
      {"matern12", kType<HalfIntegerMatern<1>>},
      {"matern32", kType<HalfIntegerMatern<3>>},
      {"matern52", kType<HalfIntegerMatern<5>>},
      {"periodic", kType<Periodic>},
      {"plane", kType<Plane>},
      {"product", kType<Product>},
      {"rational_quadratic", kType<RationalQuadratic>},
      {"rbf", kType<Rbf>},
      {"rotation2", kType<Rotation>},
      {"rotation3", kType<Rotation>},
      {"spherical", kType<Spherical>},
      {"sum", kType<Sum>},
      {"white_noise", kType<WhiteNoise>},
  };
  const auto found = types.find(spec.type);
  if (found == types.end()) throw std::invalid_argument("Unknown kernel type " + spec.type + ".");
  return found->second;
}

}  // namespace

std::unique_ptr<Kernel> make_kernel(const KernelSpec& spec, const Vector& parameters) {
  return type_of(spec).make(spec, parameters);
}

Reads reads_of(const KernelSpec& spec) { return type_of(spec).reads; }

MarkovForm markov_form_of(const KernelSpec& spec) { return type_of(spec).markov_form(spec); }

}  // namespace coregp
