// The stacks of simulated threads and the context switch, on Boost.Context.
//
// Fibers switch to each other directly. A fiber is never unwound: device code owns no resources, so
// a fiber whose thread has exited or failed restarts at its entry function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include <boost/context/detail/fcontext.hpp>

namespace ring::sim {

struct alignas(64) Fiber {
  /// The registers from which a debugger unwinds a suspended fiber.
  struct ResumePoint {
    const void* frame_pointer = nullptr;
    const std::byte* return_address = nullptr;
    const void* stack_pointer = nullptr;
  };

  [[gnu::visibility("hidden")]] static Fiber* running;
  /// The stack of the system thread that is calling the simulator.
  [[gnu::visibility("hidden")]] static Fiber host;
  /// The function that a fiber starts in. It must not return.
  [[gnu::visibility("hidden")]] static void (*entry)();

  bool stack_contains(const void* address) const { return address >= bottom && address < top; }
  /// A suspended fiber's callee-saved registers and frames lie between this address and `top`.
  const std::byte* get_saved_state() const;
  /// All null if the fiber has not started, and on processors other than x86-64.
  ResumePoint get_resume_point() const;

  boost::context::detail::fcontext_t context = nullptr;  // null: the next switch starts `entry`
  std::uint64_t result = 0;  // of the collective operation in which the fiber is suspended
  std::byte* bottom = nullptr;
  std::byte* top = nullptr;
};

/// The start of the caller's registers and frames, given the frame address of a function that has
/// saved every callee-saved register.
inline const std::byte* get_caller_state(const void* frame) {
#ifdef __x86_64__
  return static_cast<const std::byte*>(frame) - 5 * sizeof(void*);
#else
  return static_cast<const std::byte*>(frame);
#endif
}

namespace fiber_detail {

boost::context::detail::transfer_t save_context(boost::context::detail::transfer_t previous);
void start_running_fiber(Fiber* previous);

}  // namespace fiber_detail

/// Suspends the running fiber and resumes `next`, which may be the running fiber. As a tail call,
/// it leaves only the caller's frames and registers on the suspended stack.
[[gnu::always_inline]] inline void switch_context(Fiber* next) {
  Fiber* const previous = std::exchange(Fiber::running, next);
  if (next == previous) return;
  if (!next->context) return fiber_detail::start_running_fiber(previous);
  boost::context::detail::ontop_fcontext(next->context, previous, fiber_detail::save_context);
}

/// Discards the running fiber's frames and resumes `next`. If `next` is the running fiber, it
/// restarts at Fiber::entry.
[[gnu::always_inline]] inline void recycle_and_switch(Fiber* next) {
  std::exchange(Fiber::running, next)->context = nullptr;
  if (!next->context) return fiber_detail::start_running_fiber(nullptr);
  boost::context::detail::jump_fcontext(next->context, nullptr);
}

inline bool is_on_device_stack() { return Fiber::running != &Fiber::host; }

/// Runs `callback` on the host's stack, which is large and can propagate exceptions. If a device
/// fiber is the caller and `callback` throws, the exception leaves run_fibers, and the fiber is
/// never resumed.
void run_on_host_stack(const std::function<void()>& callback);

/// Switches from the host to `first`, and serves run_on_host_stack until a fiber switches to
/// Fiber::host.
void run_fibers(Fiber* first);

}  // namespace ring::sim
