// The header and the type-erased form of a kernel-to-kernel message.
#pragma once

#include <ringsim/ring/basics.hpp>
#include <ringsim/ring/timestamp.hpp>

namespace ring {

/// A hash of the type's name, so kernels from different sources agree on it.
template <class T>
RING_HOST_DEVICE constexpr std::uint64_t message_type() {
  return kernel_id(__PRETTY_FUNCTION__);
}

/// message_type<T>() as a constant.
template <class T>
inline constexpr std::uint64_t kMessageType = message_type<T>();

struct alignas(16) MessageHeader {
  std::uint64_t id = 0;          // each source numbers its messages from 0
  std::uint64_t request_id = 0;  // of the message that the sender was handling
  KernelId source = kHost;
  KernelId destination = kHost;
  std::uint64_t type = 0;
  std::uint64_t size = 0;  // of the payload, in bytes
  HlcTimestamp timestamp;
};

/// A message of any type, for code that forwards or dispatches messages. The typed forms of
/// k2k_send and k2k_try_recv copy less, and are not limited to kMaxPayload.
struct Envelope {
  static constexpr unsigned kMaxPayload = 256;

  template <class T>
  RING_HOST_DEVICE static Envelope of(const T& value) {
    static_assert(sizeof(T) <= kMaxPayload, "this type is too large for a ring::Envelope");
    static_assert(__is_trivially_copyable(T), "a message must be trivially copyable");
    Envelope envelope;
    envelope.header.type = kMessageType<T>;
    envelope.header.size = sizeof(T);
    __builtin_memcpy(envelope.payload, &value, sizeof(T));
    return envelope;
  }

  template <class T>
  RING_HOST_DEVICE bool holds() const {
    return header.type == kMessageType<T> && header.size == sizeof(T);
  }

  /// Returns NoMessage unless it holds a T.
  template <class T>
  RING_HOST_DEVICE Result<T> as() const {
    static_assert(sizeof(T) <= kMaxPayload, "this type is too large for a ring::Envelope");
    if (!holds<T>()) return Status::NoMessage;
    T value;
    __builtin_memcpy(static_cast<void*>(&value), payload, sizeof(T));
    return value;
  }

  MessageHeader header;
  unsigned char payload[kMaxPayload] = {};
};

}  // namespace ring
