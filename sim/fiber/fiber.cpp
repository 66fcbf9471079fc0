#include "sim/fiber/fiber.hpp"

#include <array>

#include "sim/fiber/invariant.hpp"

namespace ring::sim {

Fiber Fiber::host;
Fiber* Fiber::running = &Fiber::host;
void (*Fiber::entry)() = nullptr;

namespace {

using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

/// An upper bound on the context record that make_fcontext writes at the top of a stack.
constexpr std::size_t kMaxContextBytes = sizeof(void*) * 24;

const std::function<void()>* host_callback = nullptr;
Fiber* host_callback_caller = nullptr;

void enter_fiber(transfer_t previous) {
  // A fiber restarts itself by calling make_fcontext on its own stack. This array keeps the frames
  // of that call below the record that it writes.
  [[maybe_unused]] volatile char reserved[kMaxContextBytes];
  reserved[0] = 0;
  if (previous.data) fiber_detail::save_context(previous);
  Fiber::entry();
  RINGSIM_ASSERT(false);
}

#ifdef __x86_64__
/// The end of a context record. Its last words are six callee-saved registers, the last of which is
/// the frame pointer, and the return address. What precedes them depends on the Boost version.
const void* const* get_context_end(const void* context) {
  static const std::ptrdiff_t context_bytes = [] {
    alignas(16) std::array<std::byte, kMaxContextBytes> stack{};
    std::byte* top = stack.data() + stack.size();
    return top - static_cast<std::byte*>(make_fcontext(top, stack.size(), enter_fiber));
  }();
  return reinterpret_cast<const void* const*>(static_cast<const std::byte*>(context) +
                                              context_bytes);
}
#endif

}  // namespace

const std::byte* Fiber::get_saved_state() const {
  if (!context) return top;
#ifdef __x86_64__
  return reinterpret_cast<const std::byte*>(get_context_end(context) - 7);
#else
  return static_cast<const std::byte*>(context);
#endif
}

Fiber::ResumePoint Fiber::get_resume_point() const {
#ifdef __x86_64__
  if (context && stack_contains(context)) {
    const void* const* end = get_context_end(context);
    return {end[-2], static_cast<const std::byte*>(end[-1]), end};
  }
#endif
  return {};
}

transfer_t fiber_detail::save_context(transfer_t previous) {
  static_cast<Fiber*>(previous.data)->context = previous.fctx;
  return previous;
}

void fiber_detail::start_running_fiber(Fiber* previous) {
  const Fiber& fiber = *Fiber::running;
  boost::context::detail::jump_fcontext(
      make_fcontext(fiber.top, fiber.top - fiber.bottom, enter_fiber), previous);
}

void run_on_host_stack(const std::function<void()>& callback) {
  if (!is_on_device_stack()) return callback();
  RINGSIM_ASSERT(!host_callback);
  host_callback = &callback;
  host_callback_caller = Fiber::running;
  switch_context(&Fiber::host);
}

void run_fibers(Fiber* first) {
  RINGSIM_ASSERT(!is_on_device_stack());
  for (switch_context(first); host_callback;) {
    Fiber* const caller = host_callback_caller;
    (*std::exchange(host_callback, nullptr))();
    switch_context(caller);
  }
}

}  // namespace ring::sim
