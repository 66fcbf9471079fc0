// The header that translated PTX includes: warp collectives, barriers and the external functions.
#pragma once

#include <ringsim/ptx/memory.hpp>

namespace ring::ptx::device {

using abi::BarrierReduction;
using abi::CopyGroup;
using abi::NamedBarrierOperation;
using abi::WarpOp;

RINGSIM_PTX_INLINE u32 get_thread_rank() {
  return ringsim_thread_index.row + ringsim_thread_index.x;
}
RINGSIM_PTX_INLINE u32 get_lane() { return get_thread_rank() % 32; }

RINGSIM_PTX_INLINE u64 get_block_rank() {
  const abi::Index index = ringsim_block_index, size = ringsim_grid_size;
  return index.x + size.x * (index.y + u64{size.y} * index.z);
}

RINGSIM_PTX_INLINE u32 get_cluster_block_count() {
  const abi::Index size = ringsim_get_cluster_size();
  return size.x * size.y * size.z;
}

RINGSIM_PTX_INLINE u64 run_collective(WarpOp operation, u32 mask, u64 value, u32 source_lane = 0) {
  ringsim_warp(operation, mask, value, static_cast<int>(source_lane), 32);
  return ringsim_result();
}

/// shfl.sync. `origin` is that of `value`, and becomes that of the result.
RINGSIM_PTX_INLINE u32 shuffle(WarpOp operation, u32 value, u32 b, u32 c, u32 mask, Origin& origin,
                               bool& is_in_range) {
  const s32 lane = static_cast<s32>(get_lane()), offset = static_cast<s32>(b % 32);
  const s32 segment = static_cast<s32>(c >> 8 & 31), first = lane & segment;
  const s32 bound = first | (static_cast<s32>(c % 32) & ~segment);
  const s32 source = operation == WarpOp::shuffle_up     ? lane - offset
                     : operation == WarpOp::shuffle_down ? lane + offset
                     : operation == WarpOp::shuffle_xor  ? lane ^ offset
                                                         : first | (offset & ~segment);
  is_in_range = operation == WarpOp::shuffle_up ? source >= bound : source <= bound;
  // Lanes meet only in the same operation, so keep it, and pass the operand that selects `source`.
  const s32 selected = is_in_range ? source : lane;
  const s32 operand = operation == WarpOp::shuffle_up     ? lane - selected
                      : operation == WarpOp::shuffle_down ? selected - lane
                      : operation == WarpOp::shuffle_xor  ? lane ^ selected
                                                          : selected;
  const u64 result = run_collective(operation, mask, u64{origin} << 32 | value, operand);
  // The upper half of the value of an absent lane is not an origin.
  origin = result >> 32 < abi::kOriginLimit ? result >> 32 : 0;
  return result;
}

RINGSIM_PTX_INLINE u32 get_active_mask(abi::BarrierLocation location) {
  ringsim_active_mask(location);
  return ringsim_result();
}

/// Barrier 0 with no thread count is __syncthreads(), unless `is_named`.
RINGSIM_PTX_INLINE void synchronize(u32 barrier, bool is_named, abi::BarrierLocation location) {
  if (barrier == 0 && !is_named) {
    ringsim_barrier(location.file, abi::position(location.line, location.ordinal));
  } else {
    ringsim_named_barrier(barrier, abi::kWholeBlock, NamedBarrierOperation::synchronize, false);
  }
}

RINGSIM_PTX_INLINE u32 reduce_at_barrier(BarrierReduction reduction, u32 barrier, u32 thread_count,
                                         bool predicate) {
  const u64 counts =
      ringsim_named_barrier(barrier, thread_count, NamedBarrierOperation::reduce, predicate);
  if (reduction == BarrierReduction::all) return counts >> 32 == 0;
  return reduction == BarrierReduction::any ? static_cast<u32>(counts) != 0 : counts;
}

RINGSIM_PTX_INLINE u32 reduce_in_block(BarrierReduction reduction, u32 barrier, bool is_named,
                                       bool predicate, abi::BarrierLocation location) {
  if (barrier != 0 || is_named)
    return reduce_at_barrier(reduction, barrier, abi::kWholeBlock, predicate);
  ringsim_voting_barrier(location.file, abi::position(location.line, location.ordinal), reduction,
                         predicate);
  return ringsim_result();
}

RINGSIM_PTX_INLINE const char* to_text(Scalar pointer) {
  return static_cast<const char*>(to_pointer(pointer.bits));
}

/// Prints the conversion at `format`, with arguments from the naturally aligned `cursor`. Returns
/// the end of the conversion.
inline const char* print_conversion(const char* format, u64& cursor) {
  const auto take = [&]<class T>(T value) {
    cursor = (cursor + sizeof value - 1) / sizeof value * sizeof value + sizeof value;
    return *static_cast<const T*>(to_pointer(cursor - sizeof value));
  };
  char text[96] = {*format++};
  u32 length = 1;
  bool is_wide = false;
  for (; *format != 0 && __builtin_strchr("-+ #0123456789.*hlzjt", *format) && length < 64;
       ++format) {
    is_wide |= *format > 'h';
    if (*format == '*') {
      length += __builtin_sprintf(text + length, "%d", take(0));
    } else {
      text[length++] = *format;
    }
  }
  const char kind = text[length] = *format;
  if (kind == 0 || !__builtin_strchr("cdiouxXpsaAeEfFgG", kind)) {
    ringsim_printf("%s", kind == '%' ? "%" : text);
  } else if (__builtin_strchr("aAeEfFgG", kind)) {
    ringsim_printf(text, take(0.0));
  } else {
    ringsim_printf(text, is_wide || kind == 'p' || kind == 's' ? take(0ULL) : take(0U));
  }
  return format + (kind != 0);
}

// The functions that a module may declare .extern.

inline void call_vprintf(Scalar& result, Scalar format, Scalar arguments) {
  result = {};
  for (const char* rest = to_text(format); *rest != 0;) {
    const int length = static_cast<int>(__builtin_strcspn(rest, "%"));
    ringsim_printf("%.*s", length, rest);
    if (*(rest += length) == 0) break;
    result.bits += rest[1] != '%';
    rest = print_conversion(rest, arguments.bits);
  }
}

RINGSIM_PTX_INLINE void call_malloc(Scalar& result, Scalar size) {
  use_value(size.origin);
  result = {reinterpret_cast<u64>(ringsim_allocate(size.bits))};
}

RINGSIM_PTX_INLINE void call_free(Scalar pointer) {
  use_value(pointer.origin);
  ringsim_free(to_pointer(pointer.bits));
}

RINGSIM_PTX_INLINE void call_assertfail(Scalar expression, Scalar file, Scalar line,
                                        Scalar /*function*/, Scalar /*character_size*/) {
  ringsim_assert_failed(to_text(expression), to_text(file), line.bits);
}

RINGSIM_PTX_INLINE void call_forbid_collectives(Scalar is_alone) {
  ringsim_forbid_collectives(static_cast<u8>(is_alone.bits) != 0);
}

RINGSIM_PTX_INLINE void call_track_result(Scalar subject, Scalar note, Scalar file, Scalar line) {
  ringsim_track_result(to_text(subject), to_text(note), to_text(file), line.bits);
}

RINGSIM_PTX_INLINE void call_examine_result(Scalar line) { ringsim_examine_result(line.bits); }

RINGSIM_PTX_INLINE void call_grid_barrier(Scalar file, Scalar line) {
  ringsim_grid_barrier({to_text(file), static_cast<u32>(line.bits), 0});
}

}  // namespace ring::ptx::device
