// The hot loops for whatever instruction set R compiles for, and the choice among tables.
#include "linalg/routines_body.h"
#include "linalg/session.h"

namespace coregp {

const Routines& baseline_routines() {
  static constexpr Routines routines = Body::table();
  return routines;
}

#if COREGP_DISPATCH
bool uses_avx2() {
  static const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return has_avx2 && settings().dispatch;
}

const Routines& routines() { return uses_avx2() ? avx2_routines() : baseline_routines(); }
#else
bool uses_avx2() { return false; }

const Routines& routines() { return baseline_routines(); }
#endif

}  // namespace coregp
