// Warp functions: barrier, shuffle, vote, match and reduce.
#pragma once

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/words.hpp>

namespace ring::dialect {

// CUDA's overload set, which determines the promotion of narrower types and enumerations.
int promote_to_register(int);
unsigned promote_to_register(unsigned);
long promote_to_register(long);
unsigned long promote_to_register(unsigned long);
long long promote_to_register(long long);
unsigned long long promote_to_register(unsigned long long);
float promote_to_register(float);
double promote_to_register(double);

template <class T>
using RegisterType = decltype(promote_to_register(*static_cast<T*>(nullptr)));

RINGSIM_INLINE abi::Word run_warp_operation(abi::WarpOp op, unsigned mask, abi::Word value,
                                            int argument, int width) {
  ringsim_warp(op, mask, value, argument, width);
  return ringsim_result();
}

RINGSIM_INLINE unsigned get_active_mask(abi::BarrierLocation location) {
  ringsim_active_mask(location);
  return static_cast<unsigned>(ringsim_result());
}

template <class T>
RINGSIM_INLINE T shuffle(abi::WarpOp op, unsigned mask, T value, int argument, int width) {
  return from_word<T>(run_warp_operation(op, mask, to_word(value), argument, width));
}

RINGSIM_INLINE unsigned run_collective(abi::WarpOp op, unsigned mask, abi::Word value) {
  return static_cast<unsigned>(run_warp_operation(op, mask, value, 0, 32));
}

}  // namespace ring::dialect

RINGSIM_INLINE void __syncwarp(unsigned mask = 0xffffffffU) {
  ring::dialect::run_collective(ring::abi::WarpOp::barrier, mask, 0);
}

RINGSIM_INLINE unsigned __activemask(
    ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
  return ring::dialect::get_active_mask(location);
}

#define RINGSIM_SHUFFLE(name, op, Argument)                                                 \
  template <class T, class Register = ring::dialect::RegisterType<T>>                       \
  RINGSIM_INLINE Register name(unsigned mask, T value, Argument argument, int width = 32) { \
    return ring::dialect::shuffle<Register>(ring::abi::WarpOp::op, mask, value,             \
                                            static_cast<int>(argument), width);             \
  }
RINGSIM_SHUFFLE(__shfl_sync, shuffle, int)
RINGSIM_SHUFFLE(__shfl_up_sync, shuffle_up, unsigned)
RINGSIM_SHUFFLE(__shfl_down_sync, shuffle_down, unsigned)
RINGSIM_SHUFFLE(__shfl_xor_sync, shuffle_xor, int)
#undef RINGSIM_SHUFFLE

RINGSIM_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
  return ring::dialect::run_collective(ring::abi::WarpOp::ballot, mask, predicate != 0);
}
RINGSIM_INLINE int __all_sync(unsigned mask, int predicate) {
  return ring::dialect::run_collective(ring::abi::WarpOp::all, mask, predicate != 0) != 0;
}
RINGSIM_INLINE int __any_sync(unsigned mask, int predicate) {
  return ring::dialect::run_collective(ring::abi::WarpOp::any, mask, predicate != 0) != 0;
}
RINGSIM_INLINE int __uni_sync(unsigned mask, int predicate) {
  return ring::dialect::run_collective(ring::abi::WarpOp::uniform, mask, predicate != 0) != 0;
}

template <class T, class Register = ring::dialect::RegisterType<T>>
  requires std::is_arithmetic_v<Register>
RINGSIM_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  return ring::dialect::run_collective(ring::abi::WarpOp::match_any, mask,
                                       ring::dialect::to_word<Register>(value));
}

template <class T, class Register = ring::dialect::RegisterType<T>>
  requires std::is_arithmetic_v<Register>
RINGSIM_INLINE unsigned __match_all_sync(unsigned mask, T value, int* predicate) {
  const unsigned lanes = ring::dialect::run_collective(ring::abi::WarpOp::match_all, mask,
                                                       ring::dialect::to_word<Register>(value));
  *predicate = lanes != 0;
  return lanes;
}

#define RINGSIM_REDUCE(name, T, op)                                                                \
  RINGSIM_INLINE T name(unsigned mask, T value) {                                                  \
    return static_cast<T>(                                                                         \
        ring::dialect::run_collective(ring::abi::WarpOp::op, mask, static_cast<unsigned>(value))); \
  }
RINGSIM_REDUCE(__reduce_add_sync, int, reduce_add)
RINGSIM_REDUCE(__reduce_add_sync, unsigned, reduce_add)
RINGSIM_REDUCE(__reduce_min_sync, int, reduce_min_signed)
RINGSIM_REDUCE(__reduce_min_sync, unsigned, reduce_min_unsigned)
RINGSIM_REDUCE(__reduce_max_sync, int, reduce_max_signed)
RINGSIM_REDUCE(__reduce_max_sync, unsigned, reduce_max_unsigned)
RINGSIM_REDUCE(__reduce_and_sync, unsigned, reduce_and)
RINGSIM_REDUCE(__reduce_or_sync, unsigned, reduce_or)
RINGSIM_REDUCE(__reduce_xor_sync, unsigned, reduce_xor)
#undef RINGSIM_REDUCE
