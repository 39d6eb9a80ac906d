#include "linalg/session.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace coregp {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kFlopsWorthAThread = 1.2e6;
constexpr auto kSpinTime = std::chrono::microseconds(300);
constexpr auto kPollInterval = std::chrono::milliseconds(50);

// Far-apart points give subnormal covariances, on which x86 arithmetic is many times slower.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(saved_); }

 private:
  const unsigned saved_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

// Thrown inside a task when another has failed.
struct Abandoned {};

class Team;
thread_local Team* team = nullptr;
thread_local bool owns_team = false;
thread_local bool in_task = false;

class Team {
 public:
  Team(Settings settings, Team* outer) : settings_(std::move(settings)), outer_(outer) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    announce([this] { closing_ = true; });
    for (std::thread& worker : workers_) worker.join();
  }

  const Settings& settings() const { return settings_; }
  Team* outer() const { return outer_; }

  void run(const std::ptrdiff_t count, const Task& task) {
    while (static_cast<int>(workers_.size()) + 1 < settings_.threads) {
      workers_.emplace_back(&Team::serve, this, static_cast<int>(workers_.size()) + 1);
    }
    task_ = &task;
    count_ = count;
    next_ = 0;
    announce([this] { open_ = true; });
    work(0);
    // A worker that has not joined in yet is not waited for.
    open_ = false;
    while (busy_ > 0) {
      guarded([this] { check(); });
      std::this_thread::yield();
    }
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void check() {
    if (failed_) throw Abandoned{};
    if (!owns_team || !settings_.poll || Clock::now() < next_poll_) return;
    next_poll_ = Clock::now() + kPollInterval;
    settings_.poll();
  }

 private:
  template <typename Change>
  void announce(const Change& change) {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      change();
      ++round_;
    }
    wake_.notify_all();
  }

  template <typename Action>
  void guarded(const Action& action) {
    if (failed_) return;
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void work(const int worker) {
    in_task = true;
    guarded([&] {
      for (std::ptrdiff_t index = next_++; index < count_; index = next_++) {
        check();
        (*task_)(index, worker);
      }
    });
    in_task = false;
  }

  void serve(const int worker) {
    [[maybe_unused]] const FlushSubnormals flush;
    team = this;
    for (unsigned seen = 0;;) {
      const auto deadline = Clock::now() + kSpinTime;
      while (round_ == seen && Clock::now() < deadline) std::this_thread::yield();
      if (round_ == seen) {
        std::unique_lock<std::mutex> lock(mutex_);
        wake_.wait(lock, [&] { return round_ != seen; });
      }
      seen = round_;
      if (closing_) return;
      ++busy_;
      if (open_) work(worker);
      --busy_;
    }
  }

  const Settings settings_;
  Team* const outer_;
  [[maybe_unused]] const FlushSubnormals flush_{};
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<unsigned> round_{0};
  std::atomic<bool> open_{false};
  std::atomic<bool> closing_{false};
  std::atomic<int> busy_{0};

  const Task* task_ = nullptr;
  std::ptrdiff_t count_ = 0;
  std::atomic<std::ptrdiff_t> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

void run_here(const std::ptrdiff_t count, const Task& task) {
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    if (index > 0) check_interrupt();
    task(index, 0);
  }
}

}  // namespace

Session::Session(Settings settings) {
  team = new Team(std::move(settings), team);
  owns_team = true;
}

Session::~Session() { delete std::exchange(team, team->outer()); }

const Settings& settings() {
  static const Settings defaults;
  return team == nullptr ? defaults : team->settings();
}

int concurrency() { return in_task ? 1 : settings().threads; }

void parallel_for(const std::ptrdiff_t count, const Task& task) {
  if (count > 1 && concurrency() > 1) {
    team->run(count, task);
  } else {
    run_here(count, task);
  }
}

void parallel_for(const std::ptrdiff_t count, const double flops, const Task& task) {
  if (flops < kFlopsWorthAThread) {
    run_here(count, task);
  } else {
    parallel_for(count, task);
  }
}

void check_interrupt() {
  if (team != nullptr) team->check();
}

}  // namespace coregp
