// The 128 bytes of mapped memory that hold a ring kernel's flags and counters.
#pragma once

#include <ringsim/ring/basics.hpp>
#include <ringsim/ring/timestamp.hpp>

namespace ring {

/// The values of ControlBlock::last_error.
enum class ErrorCode : std::uint32_t {
  None,
  InputOverflow,
  OutputOverflow,
  InvalidMessage,
  AllocationFailed,
  Serialization,
  Timeout,
  Internal,
};

/// Read-modify-writes are not atomic across PCIe, so each field has one writer and is only loaded
/// and stored. A producer writes a head and a consumer a tail. Both wrap at 2^64. The queries apply
/// to a copy: the live block is read with one atomic load per field.
struct alignas(128) ControlBlock {
  std::uint32_t is_active = 0;         // written by the host
  std::uint32_t should_terminate = 0;  // written by the host
  std::uint32_t has_terminated = 0;
  std::uint32_t padding = 0;
  std::uint64_t messages_processed = 0;
  std::uint64_t messages_in_flight = 0;
  std::uint64_t input_head = 0;  // written by the host
  std::uint64_t input_tail = 0;
  std::uint64_t output_head = 0;
  std::uint64_t output_tail = 0;  // written by the host
  std::uint32_t input_capacity = 0;
  std::uint32_t output_capacity = 0;
  std::uint32_t input_mask = 0;
  std::uint32_t output_mask = 0;
  HlcState hlc_state;
  std::uint32_t last_error = 0;
  std::uint32_t error_count = 0;
  std::uint8_t reserved[24] = {};

  /// Throws Error unless both are powers of two. For the host only.
  static ControlBlock with_capacities(std::uint32_t input, std::uint32_t output);

  RING_HOST_DEVICE constexpr bool active() const { return is_active != 0; }
  RING_HOST_DEVICE constexpr bool termination_requested() const { return should_terminate != 0; }
  RING_HOST_DEVICE constexpr bool terminated() const { return has_terminated != 0; }

  RING_HOST_DEVICE constexpr std::uint64_t input_queue_size() const {
    return input_head - input_tail;
  }
  RING_HOST_DEVICE constexpr bool input_queue_empty() const { return input_queue_size() == 0; }
  RING_HOST_DEVICE constexpr bool input_queue_full() const {
    return input_queue_size() >= input_capacity;
  }

  RING_HOST_DEVICE constexpr std::uint64_t output_queue_size() const {
    return output_head - output_tail;
  }
  RING_HOST_DEVICE constexpr bool output_queue_empty() const { return output_queue_size() == 0; }
  RING_HOST_DEVICE constexpr bool output_queue_full() const {
    return output_queue_size() >= output_capacity;
  }
};

static_assert(sizeof(ControlBlock) == 128);
static_assert(alignof(ControlBlock) == 128);
static_assert(__is_trivially_copyable(ControlBlock));
static_assert(offsetof(ControlBlock, is_active) == 0);
static_assert(offsetof(ControlBlock, should_terminate) == 4);
static_assert(offsetof(ControlBlock, has_terminated) == 8);
static_assert(offsetof(ControlBlock, padding) == 12);
static_assert(offsetof(ControlBlock, messages_processed) == 16);
static_assert(offsetof(ControlBlock, messages_in_flight) == 24);
static_assert(offsetof(ControlBlock, input_head) == 32);
static_assert(offsetof(ControlBlock, input_tail) == 40);
static_assert(offsetof(ControlBlock, output_head) == 48);
static_assert(offsetof(ControlBlock, output_tail) == 56);
static_assert(offsetof(ControlBlock, input_capacity) == 64);
static_assert(offsetof(ControlBlock, output_capacity) == 68);
static_assert(offsetof(ControlBlock, input_mask) == 72);
static_assert(offsetof(ControlBlock, output_mask) == 76);
static_assert(offsetof(ControlBlock, hlc_state) == 80 && offsetof(HlcState, logical) == 8);
static_assert(offsetof(ControlBlock, last_error) == 96);
static_assert(offsetof(ControlBlock, error_count) == 100);
static_assert(offsetof(ControlBlock, reserved) == 104);

}  // namespace ring
