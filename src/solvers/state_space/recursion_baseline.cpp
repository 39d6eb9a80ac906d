// The recursions for whatever instruction set R compiles for, and the choice among them.
#include "linalg/routines.h"
#include "solvers/state_space/recursion_body.h"

namespace coregp::state_space {

Recursions recursions(const Size d) {
#if COREGP_DISPATCH
  if (instructions() != Instructions::baseline) return avx2_recursions(d);
#endif
  return Body::choose<COREGP_DISPATCH == 0>(d);
}

}  // namespace coregp::state_space
