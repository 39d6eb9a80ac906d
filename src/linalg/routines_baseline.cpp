// The hot loops for whatever instruction set R compiles for, and the choice among tables.
#include <algorithm>

#include "linalg/routines_body.h"
#include "linalg/session.h"

namespace coregp {

Instructions instructions() {
#if COREGP_DISPATCH
  static const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  static const bool has_avx512 =
      __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
  if (has_avx2) {
    return std::min(settings().widest, has_avx512 ? Instructions::avx512 : Instructions::avx2);
  }
#endif
  return Instructions::baseline;
}

const Routines& routines() {
#if COREGP_DISPATCH
  const Instructions widest = instructions();
  if (widest == Instructions::avx512) return avx512_routines();
  if (widest == Instructions::avx2) return avx2_routines();
#endif
  static constexpr Routines baseline = Body::table();
  return baseline;
}

}  // namespace coregp
