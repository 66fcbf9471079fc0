// The host's atomic operations, which -fsanitize=thread replaces with calls. They have at least
// x86-64's order. On ordinary memory they only synchronize host threads.
#include "host/runtime/cudart/access_hooks.hpp"

namespace ring::cudart {
namespace {

using abi::Order;
using abi::Update;

enum class AtomicKind { load, store, update, compare_exchange };

struct AtomicOperation {
  AtomicKind kind;
  int order;
  abi::Word operand = 0, expected = 0;
  std::optional<Update> update = Update::exchange;  // empty if the simulator has no such update
};

abi::Word execute_on_simulated_memory(void* address, unsigned bytes,
                                      const AtomicOperation& operation, sim::CodeSite site) {
  if (bytes > sizeof(abi::Word) || !operation.update)
    refuse_call("128-bit atomics and fetch_nand are not simulated on mapped or managed memory");
  const auto make_mode = [&](Order order) {
    return abi::Mode{static_cast<unsigned char>(bytes),
                     (operation.order & 7) == __ATOMIC_SEQ_CST ? Order::seq_cst : order,
                     abi::Scope::system};
  };
  ProgramBackend& backend = get_backend();
  switch (operation.kind) {
    case AtomicKind::load: return backend.load(address, make_mode(Order::acquire), site);
    case AtomicKind::store:
      backend.store(address, operation.operand, make_mode(Order::release), site);
      return 0;
    case AtomicKind::update:
      return backend.update(address, operation.operand, make_mode(Order::acq_rel),
                            *operation.update, site);
    case AtomicKind::compare_exchange: break;
  }
  return backend.compare_exchange(address, operation.expected, operation.operand,
                                  make_mode(Order::acq_rel), site);
}

/// Returns the old value if the memory is simulated. Otherwise the caller makes the access.
std::optional<abi::Word> begin_atomic(void* address, unsigned bytes,
                                      const AtomicOperation& operation, const void* frame) {
  if (is_simulated_memory(address))
    return execute_on_simulated_memory(address, bytes, operation, capture_access_site(frame));
  ProgramBackend& backend = get_backend();
  abi::Word value = 0;
  std::memcpy(&value, address, std::min<std::size_t>(bytes, sizeof value));
  backend.poll(address, value);
  if (operation.kind != AtomicKind::store) backend.acquire(address);
  if (operation.kind != AtomicKind::load) backend.release(address);
  return std::nullopt;
}

/// Replaces the value at `address` with `compute(old)`, and returns the old one.
template <class T, class Compute>
[[gnu::always_inline]] inline T execute_atomic(T* address, const AtomicOperation& operation,
                                               Compute compute) {
  if (is_program_code && (hook_state.has_threads || hook_state.may_be_simulated(address))) {
    const void* frame = __builtin_frame_address(0);
    const auto old =
        enter_runtime([&] { return begin_atomic(address, sizeof(T), operation, frame); });
    if (old) return static_cast<T>(*old);
  } else {
    record_ordinary_access(address, false);
  }
  const T old = *address;
  if (const auto value = static_cast<T>(compute(old)); value != old) {
    *address = value;
    hook_state.has_written = true;
  }
  return old;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators.
#define RINGSIM_UPDATE_HOOK(bits, T, name, kind, update, simulated_operand, result)               \
  RINGSIM_EXPORT T __tsan_atomic##bits##_##name(T* address, T operand, int order) {               \
    return execute_atomic(address,                                                                \
                          {AtomicKind::kind, order,                                               \
                           static_cast<abi::Word>(static_cast<T>(simulated_operand)), 0, update}, \
                          [&]([[maybe_unused]] T old) { return result; });                        \
  }

#define RINGSIM_COMPARE_EXCHANGE_HOOK(bits, T, strength)                                         \
  RINGSIM_EXPORT bool __tsan_atomic##bits##_compare_exchange_##strength(T* address, T* expected, \
                                                                        T desired, int order) {  \
    const T old =                                                                                \
        execute_atomic(address,                                                                  \
                       {AtomicKind::compare_exchange, order, static_cast<abi::Word>(desired),    \
                        static_cast<abi::Word>(*expected)},                                      \
                       [&](T value) { return value == *expected ? desired : value; });           \
    return std::exchange(*expected, old) == old;                                                 \
  }

#define RINGSIM_ATOMIC_HOOKS(bits, T)                                                       \
  RINGSIM_EXPORT T __tsan_atomic##bits##_load(T* address, int order) {                      \
    return execute_atomic(address, {AtomicKind::load, order}, [](T old) { return old; });   \
  }                                                                                         \
  RINGSIM_UPDATE_HOOK(bits, T, store, store, Update::exchange, operand, operand)            \
  RINGSIM_UPDATE_HOOK(bits, T, exchange, update, Update::exchange, operand, operand)        \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_add, update, Update::add, operand, old + operand)      \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_sub, update, Update::add, -operand, old - operand)     \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_and, update, Update::bit_and, operand, old& operand)   \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_or, update, Update::bit_or, operand, old | operand)    \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_xor, update, Update::bit_xor, operand, old ^ operand)  \
  RINGSIM_UPDATE_HOOK(bits, T, fetch_nand, update, std::nullopt, operand, ~(old & operand)) \
  RINGSIM_COMPARE_EXCHANGE_HOOK(bits, T, strong)                                            \
  RINGSIM_COMPARE_EXCHANGE_HOOK(bits, T, weak)
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_ATOMIC_HOOKS(8, std::uint8_t)
RINGSIM_ATOMIC_HOOKS(16, std::uint16_t)
RINGSIM_ATOMIC_HOOKS(32, std::uint32_t)
RINGSIM_ATOMIC_HOOKS(64, std::uint64_t)
RINGSIM_ATOMIC_HOOKS(128, __uint128_t)

/// The other fences add nothing to x86-64's order.
RINGSIM_EXPORT void __tsan_atomic_thread_fence(int order) {
  if (is_program_code && order == __ATOMIC_SEQ_CST)
    enter_runtime([] { get_backend().fence(Order::seq_cst); });
}

RINGSIM_EXPORT void __tsan_atomic_signal_fence(int /*order*/) {}

}  // namespace ring::cudart
