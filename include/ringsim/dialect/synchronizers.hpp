// libcu++'s latch, barrier and semaphores. They are built on atomics, so the checkers and the hang
// detector need no special support.
#pragma once

#include <ringsim/dialect/std_atomic.hpp>

namespace cuda {

template <thread_scope kScope>
class latch {
 public:
  RINGSIM_INLINE constexpr explicit latch(ptrdiff_t count) : pending_count_(count) {}

  static constexpr ptrdiff_t max() { return PTRDIFF_MAX; }

  RINGSIM_INLINE void count_down(ptrdiff_t count = 1) {
    pending_count_.fetch_sub(count, memory_order_release);
  }
  RINGSIM_INLINE bool try_wait() const { return pending_count_.load(memory_order_acquire) == 0; }
  RINGSIM_INLINE void wait() const {
    while (!try_wait()) {
    }
  }
  RINGSIM_INLINE void arrive_and_wait(ptrdiff_t count = 1) {
    count_down(count);
    wait();
  }

 private:
  atomic<ptrdiff_t, kScope> pending_count_;
};

template <thread_scope kScope, ptrdiff_t kMaxCount = PTRDIFF_MAX>
class counting_semaphore {
  using Count = ::std::conditional_t<kMaxCount == 1, int, ptrdiff_t>;

 public:
  RINGSIM_INLINE constexpr counting_semaphore(ptrdiff_t count = 0)
      : available_count_(static_cast<Count>(count)) {}

  static constexpr ptrdiff_t max() { return kMaxCount; }

  RINGSIM_INLINE void release(ptrdiff_t count = 1) {
    available_count_.fetch_add(static_cast<Count>(count), memory_order_release);
  }
  RINGSIM_INLINE bool try_acquire() {
    for (Count observed = available_count_.load(memory_order_relaxed); observed > 0;) {
      if (available_count_.compare_exchange_strong(observed, observed - 1, memory_order_acquire))
        return true;
    }
    return false;
  }
  RINGSIM_INLINE void acquire() {
    while (!try_acquire()) {
    }
  }

 private:
  atomic<Count, kScope> available_count_;
};

template <thread_scope kScope>
using binary_semaphore = counting_semaphore<kScope, 1>;

/// One thread initializes a __shared__ barrier with init(). There is no completion function.
template <thread_scope kScope>
class barrier {
 public:
  /// The phase in which the thread arrived.
  using arrival_token = unsigned long long;

  barrier() = default;
  RINGSIM_INLINE constexpr explicit barrier(ptrdiff_t count) : state_(count * (kExpected + 1)) {}
  friend RINGSIM_INLINE void init(barrier* target, ptrdiff_t count) { new (target) barrier(count); }

  static constexpr ptrdiff_t max() {
    return kScope >= thread_scope_block ? (1 << 20) - 1 : INT_MAX;
  }

  [[nodiscard]] RINGSIM_INLINE arrival_token arrive(ptrdiff_t count = 1) {
    const State previous = state_.fetch_sub(count, memory_order_release);
    if (previous % kExpected == static_cast<State>(count)) {
      state_.fetch_add(kPhase + previous % kPhase / kExpected, memory_order_relaxed);
    }
    return previous / kPhase;
  }
  RINGSIM_INLINE void wait(arrival_token&& phase) const { wait_parity(phase % 2 != 0); }
  RINGSIM_INLINE void wait_parity(bool parity) const {
    while (state_.load(memory_order_acquire) / kPhase % 2 == parity) {
    }
  }
  RINGSIM_INLINE void arrive_and_wait() { wait(arrive()); }
  RINGSIM_INLINE void arrive_and_drop() {
    state_.fetch_sub(kExpected, memory_order_relaxed);
    static_cast<void>(arrive());
  }

 private:
  /// From the lowest bits: the pending count, the expected count, and the phase.
  using State = unsigned long long;
  static constexpr State kExpected = State{1} << 24, kPhase = State{1} << 48;

  atomic<State, kScope> state_;
};

template <class... Arguments>
RINGSIM_REFUSED("asynchronous copies (cuda::memcpy_async)")
void memcpy_async(const Arguments&...);

namespace std {
using latch = cuda::latch<thread_scope_system>;
template <class = void>
using barrier = cuda::barrier<thread_scope_system>;
template <ptrdiff_t kMaxCount = PTRDIFF_MAX>
using counting_semaphore = cuda::counting_semaphore<thread_scope_system, kMaxCount>;
using binary_semaphore = counting_semaphore<1>;
}  // namespace std

}  // namespace cuda
