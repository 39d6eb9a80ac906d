// Every kernel type, by the name that R gives it.
#include <map>
#include <stdexcept>

#include "kernels/composite.h"
#include "kernels/constant.h"
#include "kernels/coregionalization.h"
#include "kernels/cosine.h"
#include "kernels/delay.h"
#include "kernels/linear.h"
#include "kernels/matern.h"
#include "kernels/periodic.h"
#include "kernels/rational_quadratic.h"
#include "kernels/rbf.h"
#include "kernels/spherical.h"
#include "kernels/white_noise.h"

namespace coregp {
namespace {

template <typename Type>
std::unique_ptr<Kernel> make(const KernelSpec& spec, const Vector& parameters) {
  return std::make_unique<Type>(spec, parameters);
}

}  // namespace

std::unique_ptr<Kernel> make_kernel(const KernelSpec& spec, const Vector& parameters) {
  static const std::map<std::string, decltype(&make_kernel)> makers{
      {"constant", make<Constant>},
      {"coregionalization", make<Coregionalization>},
      {"cosine", make<Cosine>},
      {"delay", make<Delay>},
      {"linear", make<Linear>},
      {"matern12", make<Matern<1>>},
      {"matern32", make<Matern<3>>},
      {"matern52", make<Matern<5>>},
      {"periodic", make<Periodic>},
      {"product", make<Product>},
      {"rational_quadratic", make<RationalQuadratic>},
      {"rbf", make<Rbf>},
      {"spherical", make<Spherical>},
      {"sum", make<Sum>},
      {"white_noise", make<WhiteNoise>},
  };
  const auto found = makers.find(spec.type);
  if (found == makers.end()) throw std::invalid_argument("Unknown kernel type " + spec.type + ".");
  return found->second(spec, parameters);
}

}  // namespace coregp
