// Cooperative groups' algorithms: reduce and scan. They combine values in CUDA's order,
// so that floating-point results agree with a GPU's.
#pragma once

#include <ringsim/dialect/groups.hpp>
#include <ringsim/dialect/std_atomic.hpp>

namespace ring::dialect {

template <class Operator, class T>
RINGSIM_INLINE void require_closed_operator() {
  static_assert(__is_same(std::remove_cvref_t<std::invoke_result_t<Operator&, T&, T&>>, T),
                "the operator's result type must equal the type of the value");
}

}  // namespace ring::dialect

namespace cooperative_groups {

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name.
#define RINGSIM_OPERATOR(name, expression)                             \
  template <class T>                                                   \
  struct name {                                                        \
    RINGSIM_INLINE T operator()(T a, T b) const { return expression; } \
  };
// NOLINTEND(bugprone-macro-parentheses)
RINGSIM_OPERATOR(plus, a + b)
RINGSIM_OPERATOR(less, b < a ? b : a)
RINGSIM_OPERATOR(greater, a < b ? b : a)
RINGSIM_OPERATOR(bit_and, (a & b))
RINGSIM_OPERATOR(bit_or, a | b)
RINGSIM_OPERATOR(bit_xor, a ^ b)
#undef RINGSIM_OPERATOR

template <class Group, class T, class Operator = plus<T>>
RINGSIM_INLINE T inclusive_scan(const Group& group, T value, Operator op = {}) {
  ring::dialect::require_closed_operator<Operator, T>();
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T lower = group.shfl_up(value, delta);
    if (delta <= group.thread_rank()) value = op(value, lower);
  }
  return value;
}

template <class Group, class T, class Operator = plus<T>>
RINGSIM_INLINE T exclusive_scan(const Group& group, T value, Operator op = {}) {
  const T lower = group.shfl_up(inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T{} : lower;
}

template <unsigned kSize, class Parent, class T, class Operator>
RINGSIM_INLINE T reduce(const thread_block_tile<kSize, Parent>& tile, T value, Operator op) {
  ring::dialect::require_closed_operator<Operator, T>();
  for (unsigned mask = kSize / 2; mask > 0; mask /= 2)
    value = op(value, tile.shfl_xor(value, mask));
  return value;
}

template <class T, class Operator>
RINGSIM_INLINE T reduce(const coalesced_group& group, T value, Operator op) {
  if (group.size() == 32) return reduce(thread_block_tile<32>(0, 32), value, op);
  return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

}  // namespace cooperative_groups

namespace ring::dialect {

/// Combines `value` into `target` with a relaxed read-modify-write. Returns the previous value.
template <class Target, class T, class Operator>
RINGSIM_INLINE T update_atomically(Target& target, T value, Operator op) {
  T observed = target.load(MemoryOrder::relaxed);
  while (!target.compare_exchange_strong(observed, op(observed, value), MemoryOrder::relaxed)) {
  }
  return observed;
}

template <class Target, class T>
RINGSIM_INLINE T update_atomically(Target& target, T value, cooperative_groups::plus<T>) {
  return target.fetch_add(value, MemoryOrder::relaxed);
}

/// Combines the last thread's `inclusive` scan into `target`. Every thread gets the previous value.
template <class Group, class Target, class T, class Operator>
RINGSIM_INLINE T update_with_total(const Group& group, Target& target, T inclusive, Operator op) {
  const unsigned last_rank = group.size() - 1;
  T previous{};
  if (group.thread_rank() == last_rank) previous = update_atomically(target, inclusive, op);
  return group.shfl(previous, last_rank);
}

}  // namespace ring::dialect

namespace cooperative_groups {

template <class Group, class Target, class T, class Operator>
RINGSIM_INLINE void reduce_update_async(const Group& group, Target&& target, T value, Operator op) {
  const T total = reduce(group, value, op);
  if (group.thread_rank() == 0) ring::dialect::update_atomically(target, total, op);
}

template <class Group, class Target, class T, class Operator>
RINGSIM_INLINE void reduce_store_async(const Group& group, Target&& target, T value, Operator op) {
  const T total = reduce(group, value, op);
  if (group.thread_rank() != 0) return;
  if constexpr (requires { target.store(total); }) {
    target.store(total, cuda::memory_order_relaxed);
  } else {
    *target = total;
  }
}

template <class Group, class Target, class T, class Operator = plus<T>>
RINGSIM_INLINE T exclusive_scan_update(const Group& group, Target&& target, T value,
                                       Operator op = {}) {
  const T inclusive = inclusive_scan(group, value, op);
  const T base = ring::dialect::update_with_total(group, target, inclusive, op);
  const T lower = group.shfl_up(inclusive, 1);
  return group.thread_rank() == 0 ? base : op(base, lower);
}

template <class Group, class Target, class T, class Operator = plus<T>>
RINGSIM_INLINE T inclusive_scan_update(const Group& group, Target&& target, T value,
                                       Operator op = {}) {
  const T inclusive = inclusive_scan(group, value, op);
  return op(ring::dialect::update_with_total(group, target, inclusive, op), inclusive);
}

}  // namespace cooperative_groups
