// Closes target_begin.h.
#pragma once

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
