// Runs the tests on three threads, once for each instruction set that the processor has. The
// arguments are doctest's: --source-file='*linalg*' chooses one folder's tests.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest.h>

#include <iostream>

#include "linalg/session.h"

int main(const int count, const char* const* arguments) {
  using coregp::Instructions;
  constexpr const char* kNames[] = {"baseline", "AVX2", "AVX-512"};
  int status = 0;
  for (const auto wanted : {Instructions::baseline, Instructions::avx2, Instructions::avx512}) {
    const coregp::Session session({3, coregp::Backend::automatic, wanted, nullptr});
    if (coregp::instructions() != wanted) break;
    std::cout << "Instructions: " << kNames[static_cast<int>(wanted)] << std::endl;
    doctest::Context context(count, arguments);
    context.setOption("no-intro", true);
    status |= context.run();
  }
  return status;
}
