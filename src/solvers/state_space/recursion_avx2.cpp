// The recursions for AVX2 and FMA.
#include "linalg/routines.h"
#include "solvers/state_space/recursion.h"

#if COREGP_DISPATCH
#define COREGP_TARGET_AVX2
// clang-format off
#include "linalg/target_begin.h"
#include "solvers/state_space/recursion_body.h"
#include "linalg/target_end.h"
// clang-format on

namespace coregp::state_space {

Recursions avx2_recursions(const Size d) { return Body::choose<true>(d); }

}  // namespace coregp::state_space
#endif
