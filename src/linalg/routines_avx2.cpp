// The hot loops for AVX2 and FMA.
#include "linalg/routines.h"

#if COREGP_DISPATCH
#define COREGP_TARGET_AVX2
// clang-format off
#include "linalg/target_begin.h"
#include "linalg/routines_body.h"
#include "linalg/target_end.h"
// clang-format on

namespace coregp {

const Routines& avx2_routines() {
  static constexpr Routines routines = Body::table();
  return routines;
}

}  // namespace coregp
#endif
