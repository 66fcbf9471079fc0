#include "host/ring/host_threads.hpp"

#include <mutex>
#include <utility>

#include <boost/fiber/condition_variable.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/protected_fixedsize_stack.hpp>

namespace ring {

namespace fibers = boost::fibers;

constexpr std::size_t kStackBytes = std::size_t{1} << 20;

struct HostThreads::Thread {
  fibers::mutex mutex;
  fibers::condition_variable resumed;
  fibers::fiber fiber;
  std::exception_ptr exception;
  bool ended = false;
};

HostThreads::HostThreads() { threads_.push_back(std::make_unique<Thread>()); }

HostThreads::~HostThreads() { cancel(); }

bool HostThreads::has_ended(std::size_t thread) const { return threads_[thread]->ended; }

std::size_t HostThreads::spawn(std::function<void()> body,
                               std::function<std::size_t()> pick_successor) {
  const std::size_t thread = threads_.size();
  threads_.push_back(std::make_unique<Thread>());
  threads_.back()->fiber = fibers::fiber(
      std::allocator_arg, fibers::protected_fixedsize_stack(kStackBytes),
      [this, thread, body = std::move(body), pick_successor = std::move(pick_successor)] {
        run(thread, body, pick_successor);
      });
  live_.push_back(thread);
  return thread;
}

void HostThreads::run(std::size_t self, const std::function<void()>& body,
                      const std::function<std::size_t()>& pick_successor) {
  Thread& thread = *threads_[self];
  const auto run_guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!thread.exception && !cancelled_) thread.exception = std::current_exception();
    }
  };
  run_guarded([&] {
    suspend(self);
    body();
  });
  thread.ended = true;
  std::erase(live_, self);
  std::size_t next = 0;
  if (!cancelled_) run_guarded([&] { next = pick_successor(); });
  resume(next);
}

void HostThreads::resume(std::size_t thread) {
  current_ = thread;
  threads_[thread]->resumed.notify_one();
}

void HostThreads::suspend(std::size_t self) {
  std::unique_lock lock(threads_[self]->mutex);
  threads_[self]->resumed.wait(lock, [&] { return current_ == self; });
  if (cancelled_ && self != 0) throw Cancelled{};
}

void HostThreads::switch_to(std::size_t thread) {
  const std::size_t self = current_;
  if (cancelled_ && self != 0) throw Cancelled{};
  if (thread == self) return;
  resume(thread);
  suspend(self);
}

void HostThreads::rethrow(std::size_t thread) {
  if (const auto exception = std::exchange(threads_[thread]->exception, nullptr)) {
    std::rethrow_exception(exception);
  }
}

void HostThreads::cancel() {
  cancelled_ = true;
  while (live_.size() > 1) switch_to(live_.back());
  for (const auto& thread : threads_) {
    if (thread->fiber.joinable()) thread->fiber.join();
  }
}

}  // namespace ring
