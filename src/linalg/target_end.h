// Closes target_begin.h.
#pragma once
#pragma GCC system_header

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
