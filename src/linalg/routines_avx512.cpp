// The matrix products for AVX-512. The other loops gain nothing over AVX2.
#include "linalg/routines.h"

#if COREGP_DISPATCH
#define COREGP_TARGET_AVX512
// clang-format off
#include "linalg/target_begin.h"
#include "linalg/product_body.h"
#include "linalg/target_end.h"
// clang-format on

namespace coregp {

const Routines& avx512_routines() {
  static const Routines routines = [] {
    Routines table = avx2_routines();
    table.general = ProductBody::general;
    return table;
  }();
  return routines;
}

}  // namespace coregp
#endif
