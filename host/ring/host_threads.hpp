// Simulated host threads: fibers, of which exactly one runs at a time. The session schedules them.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

namespace ring {

/// Thread 0 is the thread that constructed this object.
class HostThreads {
 public:
  /// Thrown in a thread to unwind it.
  struct Cancelled {};

  HostThreads();
  ~HostThreads();

  std::size_t get_count() const { return threads_.size(); }
  std::size_t get_current() const { return current_; }
  /// The threads that have not ended, in ascending order.
  const std::vector<std::size_t>& get_live_threads() const { return live_; }
  bool has_ended(std::size_t thread) const;

  /// After `body` returns, `pick_successor` selects the next thread. If it throws, thread 0 runs.
  std::size_t spawn(std::function<void()> body, std::function<std::size_t()> pick_successor);
  /// Returns when the calling thread is resumed.
  void switch_to(std::size_t thread);
  /// Rethrows the exception that ended `thread`, if any, at most once.
  void rethrow(std::size_t thread);
  /// Unwinds all other threads. Only thread 0 may call it.
  void cancel();

 private:
  struct Thread;

  void resume(std::size_t thread);
  void suspend(std::size_t self);
  void run(std::size_t self, const std::function<void()>& body,
           const std::function<std::size_t()>& pick_successor);

  std::vector<std::unique_ptr<Thread>> threads_;
  std::vector<std::size_t> live_ = {0};
  std::size_t current_ = 0;
  bool cancelled_ = false;
};

}  // namespace ring
