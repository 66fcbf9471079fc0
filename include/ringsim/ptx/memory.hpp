// Addresses, atomics, and the origins of suspect values.
#pragma once

#include <ringsim/dialect/markers.hpp>
#include <ringsim/ptx/floats.hpp>

extern "C" __thread unsigned char ringsim_dynamic_shared[];

namespace ring::ptx::device {

using abi::Mode;
using abi::Order;
using abi::Origin;
using abi::Scope;
using abi::Update;

/// A parameter or result of a function, other than an array.
struct Scalar {
  u64 bits;
  Origin origin;
};

template <u32 kByteCount, u32 kAlignment = 16>
struct alignas(kAlignment) Bytes {
  u8 bytes[kByteCount];
};

RINGSIM_PTX_INLINE void* to_pointer(u64 address) { return reinterpret_cast<void*>(address); }

/// A 32-bit shared address has an offset in its low bits. Above them is 0 for the thread's own
/// block, or else 1 plus the rank of a block in the cluster.
inline constexpr u32 kRankShift = 27;

/// The generic address of offset 0. All of the block's variables lie within the offset's range.
RINGSIM_PTX_INLINE u64 get_shared_base() {
  u64 base = reinterpret_cast<u64>(ringsim_dynamic_shared) - (1U << (kRankShift - 1));
  __asm__("" : "+r"(base));  // an address derived from it may point into any variable
  return base;
}

/// The driver's part of a block's shared memory.
alignas(abi::kSharedSpacing) static __thread u8 reserved_shared_memory[1024];

/// Cooperative groups pass values between the warps of a large tile here, after their barriers.
/// Every lane writes the same value, so these accesses are not checked.
RINGSIM_PTX_INLINE bool is_tile_scratch(u64 address) {
  constexpr u64 kBarrierBytes = 32;
  return address - reinterpret_cast<u64>(reserved_shared_memory + kBarrierBytes) <
         sizeof reserved_shared_memory - kBarrierBytes;
}

inline u32 get_cluster_rank() {
  const abi::Index size = ringsim_get_cluster_size(), index = ringsim_block_index;
  return index.x % size.x + size.x * (index.y % size.y + size.y * (index.z % size.z));
}

RINGSIM_PTX_INLINE u64 from_cluster_address(u64 base, u32 address) {
  const u64 local = base + (address & make_mask(kRankShift));
  return address >> kRankShift == 0 ? local
                                    : ringsim_map_shared(local, (address >> kRankShift) - 1);
}

RINGSIM_PTX_INLINE u32 map_cluster_address(u32 address, u32 rank) {
  const u32 prefix = rank == get_cluster_rank() ? 0 : get_minimum(rank, 30U) + 1;
  return prefix << kRankShift | (address & make_mask(kRankShift));
}

RINGSIM_PTX_INLINE u32 to_cluster_address(u64 base, u64 address) {
  const u32 rank = ringsim_get_shared_rank(address);
  if (rank == abi::kNoRank) return address - base;
  return map_cluster_address(ringsim_map_shared(address, get_cluster_rank()) - base, rank);
}

RINGSIM_PTX_INLINE void check_alignment(u64 address, u32 alignment, bool is_write) {
  if (address % alignment != 0) ringsim_fail_misaligned(address, alignment, is_write);
}

RINGSIM_PTX_INLINE void check_local(u64 offset, u32 byte_count, u32 frame_bytes, bool is_write) {
  if (offset >= frame_bytes || offset + byte_count > frame_bytes)
    ringsim_fail_local_overrun(static_cast<s64>(offset), frame_bytes, is_write);
}

RINGSIM_PTX_INLINE void use_value(Origin origin) {
  if (__builtin_expect(origin != 0, 0)) ringsim_use_value(origin);
}

/// A copy uses the value of a speculative load, but not undefined bytes.
RINGSIM_PTX_INLINE Origin get_race_origin(Origin origin) {
  return origin >= abi::kFirstRaceOrigin ? origin : 0;
}

RINGSIM_PTX_INLINE Origin join_origins(Origin a, Origin b) { return a < b ? b : a; }

/// For a result that takes some bits from each operand, and so is partly defined if either is.
RINGSIM_PTX_INLINE Origin merge_origins(Origin a, Origin b) {
  return a != 0 && b != 0 ? join_origins(a, b) : get_race_origin(a | b);
}

/// For a conjunction, which a sound false operand decides. `a` and `b` are the operands' values.
RINGSIM_PTX_INLINE Origin conjoin_origins(bool a, Origin a_origin, bool b, Origin b_origin) {
  const bool is_decided = (!a & (a_origin == 0)) | (!b & (b_origin == 0));
  return is_decided ? 0 : join_origins(a_origin, b_origin);
}

RINGSIM_PTX_INLINE u64 update(u64 address, u64 operand, Mode mode, Update operation) {
  return ringsim_update(to_pointer(address), operand, mode, operation);
}

RINGSIM_PTX_INLINE u64 compare_exchange(u64 address, u64 expected, u64 desired, Mode mode) {
  const bool acquires = mode.order == Order::acquire || mode.order == Order::acq_rel;
  return ringsim_compare_exchange(to_pointer(address), expected, desired, mode,
                                  acquires ? Order::acquire : Order::relaxed);
}

RINGSIM_PTX_INLINE u128 exchange_128(u64 address, const u128& desired, const u128* expected,
                                     Mode mode) {
  u64 values[] = {static_cast<u64>(desired), static_cast<u64>(desired >> 64)};
  mode.bytes = 8;
  ringsim_exchange_pair(address, values, reinterpret_cast<const u64*>(expected), mode);
  return u128{values[1]} << 64 | values[0];
}

RINGSIM_PTX_INLINE u128 compare_exchange_128(u64 address, u128 expected, u128 desired, Mode mode) {
  return exchange_128(address, desired, &expected, mode);
}

/// Each of the one or two 16-bit elements in `mode.bytes` is updated atomically by itself.
template <class T>
RINGSIM_PTX_INLINE u32 update_halves(u64 address, u32 operand, Mode mode, Update operation) {
  u32 result = 0;
  for (u32 offset = 0; offset < mode.bytes; offset += 2) {
    const double b = decode<T, 0>(operand >> 8 * offset);
    for (u16 seen = 0, expected = 1; seen != expected;) {
      const double a = decode<T, 0>(expected = seen);
      const double value = operation == Update::add_float
                               ? a + b
                               : select_extreme<0>(a, b, operation == Update::max_float);
      seen = ringsim_compare_exchange(to_pointer(address + offset), expected, encode<T, 0>(value),
                                      {2, mode.order, mode.scope}, Order::relaxed);
      result = insert_field<u32>(seen, result, 8 * offset, 16);
    }
  }
  return result;
}

/// cp.reduce.async.bulk. `Half` is the element's type if that is a 16-bit float.
template <class Bits, class Half = void>
RINGSIM_PTX_INLINE void reduce_bulk(u64 destination, u64 source, u32 byte_count, Update operation) {
  check_alignment(destination, 16, true);
  constexpr Mode kMode{sizeof(Bits), Order::relaxed, Scope::device};
  ringsim_copy_bulk(0, source, byte_count, 0, true);
  for (u32 offset = 0; offset < byte_count; offset += sizeof(Bits)) {
    const Bits operand = *static_cast<const Bits*>(to_pointer(source + offset));
    if constexpr (std::is_void_v<Half>) {
      update(destination + offset, operand, kMode, operation);
    } else {
      update_halves<Half>(destination + offset, operand, kMode, operation);
    }
  }
}

RINGSIM_PTX_INLINE void multicast_bulk(u64 destination, u64 source, u32 byte_count, u64 mbarrier,
                                       u32 rank_mask) {
  for (; rank_mask != 0; rank_mask &= rank_mask - 1) {
    const u32 rank = __builtin_ctz(rank_mask);
    ringsim_copy_bulk(ringsim_map_shared(destination, rank), source, byte_count,
                      ringsim_map_shared(mbarrier, rank), true);
  }
}

}  // namespace ring::ptx::device
