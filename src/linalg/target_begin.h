// Compiles the code up to target_end.h for AVX2 and FMA, or with COREGP_TARGET_AVX512 defined for
// AVX-512, with no compiler flag.
//
// The standard headers come first, so that their inline functions, which the linker shares among
// units, keep the baseline instruction set. Eigen's namespace is renamed for the same reason.
#pragma once
#pragma GCC system_header

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iosfwd>
#include <limits>
#include <memory>
#include <new>
#include <random>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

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

// The pragmas do not define the macros that Eigen tests.
#ifndef __AVX2__
#define __SSE3__ 1
#define __SSSE3__ 1
#define __SSE4_1__ 1
#define __SSE4_2__ 1
#define __AVX__ 1
#define __AVX2__ 1
#endif
#ifndef __FMA__
#define __FMA__ 1
#endif

#ifdef COREGP_TARGET_AVX512
#ifndef __AVX512F__
#define __AVX512F__ 1
#endif
#ifndef __AVX512DQ__
#define __AVX512DQ__ 1
#endif
// Eigen 3.3 needs to be asked.
#define EIGEN_ENABLE_AVX512
#define Eigen EigenAvx512
#else
#define Eigen EigenAvx2
#endif
