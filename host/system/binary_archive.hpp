// Serialization between a process and its forked child. Both run the same executable, so the
// encoding has no version and is not validated.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

namespace ring {

/// The same sequence of transfer() calls writes values to an archive and reads them from one. A
/// type that is neither trivially copyable nor a sequence needs `transfer_members(archive, value)`.
class BinaryArchive {
 public:
  BinaryArchive() = default;
  explicit BinaryArchive(std::string bytes) : bytes_(std::move(bytes)), is_reading_(true) {}

  template <class... Values>
  void transfer(Values&... values) {
    (transfer_value(values), ...);
  }

  const std::string& get_bytes() const { return bytes_; }

 private:
  template <class T>
  void transfer_value(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_bytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      transfer_value(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        transfer_bytes(value.data(), size * sizeof value[0]);
      } else {
        for (auto& element : value) transfer_value(element);
      }
    } else if constexpr (requires { value.emplace(*value); }) {
      bool has_value = value.has_value();
      transfer_value(has_value);
      if (has_value) transfer_value(value ? *value : value.emplace(typename T::value_type{}));
    } else {
      transfer_members(*this, value);
    }
  }

  void transfer_bytes(void* data, std::size_t size) {
    if (is_reading_) {
      position_ += bytes_.copy(static_cast<char*>(data), size, position_);
    } else {
      bytes_.append(static_cast<const char*>(data), size);
    }
  }

  std::string bytes_;
  std::size_t position_ = 0;
  bool is_reading_ = false;
};

}  // namespace ring
