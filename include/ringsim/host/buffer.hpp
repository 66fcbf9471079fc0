// Arrays in device memory. A buffer is a handle: the memory lives until free() or the destruction
// of its device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <ringsim/host/type.hpp>

namespace ring {

class Session;

class AnyBuffer {
 public:
  /// The device address: the value of a pointer in a state or a kernel argument.
  std::uint64_t address() const { return address_; }
  std::size_t bytes() const { return bytes_; }

  /// These do not synchronize with running kernels, so an unordered access is a data race.
  void write_bytes(std::span<const std::byte> from, std::size_t offset = 0) const;
  void read_bytes(std::span<std::byte> into, std::size_t offset = 0) const;

  void free() const;

 private:
  friend class Device;
  AnyBuffer(std::shared_ptr<Session> session, std::uint64_t address, std::size_t bytes)
      : session_(std::move(session)), address_(address), bytes_(bytes) {}

  std::shared_ptr<Session> session_;
  std::uint64_t address_;
  std::size_t bytes_;
};

template <class T>
class Buffer : public AnyBuffer {
 public:
  explicit Buffer(AnyBuffer buffer) : AnyBuffer(std::move(buffer)) {}

  std::size_t size() const { return bytes() / sizeof(T); }
  /// A device pointer for a kernel's state. The host must not dereference it.
  T* pointer() const { return reinterpret_cast<T*>(address()); }

  void write(std::span<const T> values, std::size_t first = 0) const {
    write_bytes(std::as_bytes(values), first * sizeof(T));
  }
  std::vector<T> read() const { return read(0, size()); }
  std::vector<T> read(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    read_bytes(std::as_writable_bytes(std::span(values)), first * sizeof(T));
    return values;
  }
};

}  // namespace ring
