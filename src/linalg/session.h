// The threads, settings and interrupt hook of one call into the core.
#pragma once

#include <cstddef>
#include <functional>

#include "linalg/routines.h"

namespace coregp {

// Who multiplies and factorizes large matrices.
enum class Backend { automatic, eigen, lapack };

struct Settings {
  int threads = 1;
  Backend backend = Backend::automatic;
  Instructions widest = Instructions::avx512;
  // Called now and then on the session's own thread; throws to abandon the work.
  std::function<void()> poll;
};

// Workers start on first use and end with the session. No thread outlives a call, so forking the
// process between calls is safe.
class Session {
 public:
  explicit Session(Settings settings);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
};

// The settings of the session that this thread works for.
const Settings& settings();

// How many tasks parallel_for() would run at once if called here: 1 inside a task.
int concurrency();

// Runs task(index, worker) for each index below `count`, in increasing order of start, with
// worker < concurrency(). The first exception stops the rest and is rethrown here.
using Task = std::function<void(std::ptrdiff_t index, int worker)>;
void parallel_for(std::ptrdiff_t count, const Task& task);

// The same, but on this thread alone if `flops` is too little to repay waking a worker.
void parallel_for(std::ptrdiff_t count, double flops, const Task& task);

// Lets the user interrupt. Cheap, and callable from any thread.
void check_interrupt();

}  // namespace coregp
