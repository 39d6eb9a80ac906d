// Compiles the code up to target_end.h for AVX2 and FMA, or for AVX-512, with no compiler flag. The
// including unit says which by defining COREGP_TARGET_AVX2 or COREGP_TARGET_AVX512.
//
// Every standard header that the code uses comes first, so that its inline functions, which the
// linker shares among units, keep the baseline instruction set. tools/instructions checks that.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

// Windows aligns the stack to 16 bytes, yet GCC moves wider vectors to and from it by instructions
// that fault unless it is aligned to their width (GCC bug 54412). These assembler macros turn each
// such instruction into its unaligned twin, which is as fast. They do the work of the option
// -muse-unaligned-vector-move, which needs binutils 2.38 and draws a note from R CMD check.
#if defined(_WIN32) && !defined(__clang__)
#define COREGP_REPLACE(aligned, unaligned) \
  __asm__(".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm")
COREGP_REPLACE(vmovapd, vmovupd);
COREGP_REPLACE(vmovaps, vmovups);
COREGP_REPLACE(vmovdqa, vmovdqu);
COREGP_REPLACE(vmovdqa32, vmovdqu32);
COREGP_REPLACE(vmovdqa64, vmovdqu64);
#endif

#if defined(__clang__) && defined(COREGP_TARGET_AVX512)
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq"))), \
                             apply_to = function)
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(COREGP_TARGET_AVX512)
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq")
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
