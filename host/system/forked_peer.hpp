// A forked copy of this process, and a channel for values between the two.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "host/system/binary_archive.hpp"
#include "host/system/files.hpp"

namespace ring {

class ForkedPeer {
 public:
  /// Forks, and returns in both processes. If the fork fails, receive() returns nothing.
  ForkedPeer();
  ForkedPeer(const ForkedPeer&) = delete;
  ForkedPeer& operator=(const ForkedPeer&) = delete;
  /// In the parent, kills the child. In the child, exits without running exit handlers.
  ~ForkedPeer();

  bool is_child() const { return child_ == 0; }

  template <class T>
  void send(T value) {
    BinaryArchive archive;
    archive.transfer(value);
    send_bytes(archive.get_bytes());
  }

  /// Nothing if the other process has ended. The parent also stops waiting after a timeout.
  template <class T>
  std::optional<T> receive() {
    std::optional<std::string> bytes = receive_bytes();
    if (!bytes) return std::nullopt;
    T value{};
    BinaryArchive(*std::move(bytes)).transfer(value);
    return value;
  }

 private:
  void send_bytes(const std::string& bytes);
  std::optional<std::string> receive_bytes();

  pid_t child_ = -1;
  FileDescriptor socket_;
};

}  // namespace ring
