// The basic types of ring code, on the host and on the device: kernel ids, errors and results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef RINGSIM_DEVICE_CODE
#include <ringsim/dialect/abi.hpp>
#elif defined(RINGSIM_PTX_FRONTEND)
#include <ringsim/ptx/ring_calls.cuh>
#endif

// RING_HOST_DEVICE marks functions that both sides call. RING_INLINE marks wrappers that are always
// inlined, so that a report shows the caller's line.
#ifdef __CUDACC__
#define RING_HOST_DEVICE __host__ __device__
#define RING_INLINE __device__ __forceinline__
#else
#define RING_HOST_DEVICE
#define RING_INLINE inline __attribute__((always_inline))
#endif

namespace ring {

using KernelId = std::uint64_t;

/// The source of the host's messages.
inline constexpr KernelId kHost = 0;

/// The id of the kernel with that name: its FNV-1a hash, made odd so that it is never kHost.
RING_HOST_DEVICE constexpr KernelId kernel_id(const char* name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (; *name != '\0'; ++name) hash = (hash ^ static_cast<unsigned char>(*name)) * 0x100000001b3;
  return hash << 1 | 1;
}

/// The outcome of a device-side call.
enum class Status : std::uint32_t {
  Ok,
  Disabled,       // the caller's kernel lacks enable_k2k
  UnknownTarget,  // no kernel with enable_k2k has that id
  TargetTerminated,
  InboxFull,
  PayloadTooLarge,
  NoMessage,
  ClockSkew,  // the timestamp is more than kMaxClockSkewUs ahead
  MetricsBufferFull,
  NoAlertChannel,
};

namespace detail {

template <class T>
inline constexpr bool kIsBool = std::is_same_v<T, bool>;

/// The type of a template parameter that exists only if `kCondition` is true.
template <bool kCondition>
using Requires = std::enable_if_t<kCondition, int>;

}  // namespace detail

/// A value or an error status. Without a value, `*result` is all zeros.
template <class T = void>
class Result {
 public:
  RING_HOST_DEVICE constexpr Result(const T& value) : value_(value), status_(Status::Ok) {}
  RING_HOST_DEVICE constexpr Result(Status status) : value_(), status_(status) {}

  RING_HOST_DEVICE constexpr bool ok() const { return status_ == Status::Ok; }
  RING_HOST_DEVICE constexpr bool has_value() const { return ok(); }
  /// Converts only to bool, so that a result cannot be mistaken for a numeric value.
  template <class Bool, detail::Requires<detail::kIsBool<Bool>> = 0>
  RING_HOST_DEVICE constexpr operator Bool() const {
    return ok();
  }
  RING_HOST_DEVICE constexpr Status status() const { return status_; }

  RING_HOST_DEVICE constexpr const T& value() const { return value_; }
  RING_HOST_DEVICE constexpr const T& operator*() const { return value_; }
  RING_HOST_DEVICE constexpr const T* operator->() const { return &value_; }
  RING_HOST_DEVICE constexpr T& value() { return value_; }
  RING_HOST_DEVICE constexpr T& operator*() { return value_; }
  RING_HOST_DEVICE constexpr T* operator->() { return &value_; }
  RING_HOST_DEVICE constexpr T value_or(const T& other) const { return ok() ? value_ : other; }

 private:
  T value_;
  Status status_;
};

/// The simulator reports a failed k2k_send whose result is not examined through these members.
template <>
class Result<void> {
 public:
  RING_HOST_DEVICE constexpr Result(Status status = Status::Ok) : status_(status) {}

  RING_HOST_DEVICE constexpr bool ok() const { return status() == Status::Ok; }
  RING_HOST_DEVICE constexpr bool has_value() const { return ok(); }
  RING_HOST_DEVICE constexpr operator bool() const { return ok(); }
  RING_HOST_DEVICE constexpr Status status() const {
#if defined(RINGSIM_DEVICE_CODE) || defined(RINGSIM_PTX_FRONTEND)
    if (failed_send_line_ != 0) ringsim_examine_result(failed_send_line_);
#endif
    return status_;
  }

 private:
  friend class RingContext;

  Status status_;
  unsigned failed_send_line_ = 0;
};

RING_HOST_DEVICE constexpr bool is_power_of_two(std::uint64_t number) {
  return number != 0 && (number & (number - 1)) == 0;
}

}  // namespace ring
