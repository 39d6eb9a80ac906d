// Times dense work on one thread, without R, for `tools/platforms speed`. Each line has a job, an
// instruction set and the milliseconds of the best of many runs.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>

#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

void report(const char* job, const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  for (const auto wanted : {Instructions::baseline, Instructions::avx2, Instructions::avx512}) {
    const Session session({1, Backend::eigen, wanted, nullptr});
    if (instructions() != wanted) break;
    std::chrono::duration<double, std::milli> best(HUGE_VAL);
    for (const auto end = Clock::now() + std::chrono::milliseconds(500); Clock::now() < end;) {
      const auto start = Clock::now();
      run();
      best = std::min<decltype(best)>(best, Clock::now() - start);
    }
    std::printf("%s %s %.3f\n", job, kNames[static_cast<int>(wanted)], best.count());
  }
}

void report_all(const Index n) {
  const Matrix x = Vector::LinSpaced(n, 0, 10);
  KernelSpec matern;
  matern.type = "matern32";
  matern.columns = matern.scale_of_column = {0};
  matern.n_parameters = 2;
  Matrix a(n, n);
  report("kernel", [&] { fill_kernel(matern, Vector::Ones(2), {x, x, Part::whole}, a); });
  a.diagonal().array() += 1;
  Matrix work = Matrix::Zero(n, n);
  report("product", [&] { add_product(1, a, a, work); });
  report("cholesky", [&] { cholesky(work = a); });
  report("inverse", [&] {
    cholesky(work = a);
    invert_triangle(work);
    square_triangle(work);
  });
}

}  // namespace
}  // namespace coregp

int main(const int count, const char* const* arguments) {
  coregp::report_all(count > 1 ? std::stol(arguments[1]) : 500);
}
