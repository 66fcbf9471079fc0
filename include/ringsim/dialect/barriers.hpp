// Block barriers and memory fences.
#pragma once

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/words.hpp>

namespace ring::dialect {

RINGSIM_INLINE void sync_block(abi::BarrierLocation location) {
  ringsim_barrier(location.file, abi::position(location.line, location.ordinal));
}

RINGSIM_INLINE int sync_block_and_reduce(abi::BarrierLocation location,
                                         abi::BarrierReduction reduction, int predicate) {
  ringsim_voting_barrier(location.file, abi::position(location.line, location.ordinal), reduction,
                         predicate != 0);
  return static_cast<int>(ringsim_result());
}

}  // namespace ring::dialect

RINGSIM_INLINE void __syncthreads(ring::abi::BarrierLocation location) {
  ring::dialect::sync_block(location);
}
RINGSIM_INLINE int __syncthreads_count(ring::abi::BarrierLocation location, int predicate) {
  return ring::dialect::sync_block_and_reduce(location, ring::abi::BarrierReduction::count,
                                              predicate);
}
RINGSIM_INLINE int __syncthreads_and(ring::abi::BarrierLocation location, int predicate) {
  return ring::dialect::sync_block_and_reduce(location, ring::abi::BarrierReduction::all,
                                              predicate);
}
RINGSIM_INLINE int __syncthreads_or(ring::abi::BarrierLocation location, int predicate) {
  return ring::dialect::sync_block_and_reduce(location, ring::abi::BarrierReduction::any,
                                              predicate);
}

// Only a macro can distinguish two barriers on one line.
#define RINGSIM_BARRIER_LOCATION ::ring::abi::BarrierLocation{__FILE__, __LINE__, __COUNTER__ + 1}
#define __syncthreads() __syncthreads(RINGSIM_BARRIER_LOCATION)
#define __syncthreads_count(...) __syncthreads_count(RINGSIM_BARRIER_LOCATION, __VA_ARGS__)
#define __syncthreads_and(...) __syncthreads_and(RINGSIM_BARRIER_LOCATION, __VA_ARGS__)
#define __syncthreads_or(...) __syncthreads_or(RINGSIM_BARRIER_LOCATION, __VA_ARGS__)

RINGSIM_INLINE void __threadfence_block() {
  ringsim_fence(ring::abi::Order::seq_cst, ring::abi::Scope::block);
}
RINGSIM_INLINE void __threadfence() {
  ringsim_fence(ring::abi::Order::seq_cst, ring::abi::Scope::device);
}
RINGSIM_INLINE void __threadfence_system() {
  ringsim_fence(ring::abi::Order::seq_cst, ring::abi::Scope::system);
}
