#include "host/system/forked_peer.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

namespace ring {
namespace {

constexpr timeval kChildResponseTimeout{.tv_sec = 60};

/// Calls `transfer(offset, size)`, a send() or recv(), until `size` bytes are done or it fails.
template <class Function>
bool transfer_all(std::size_t size, const Function& transfer) {
  for (std::size_t offset = 0; offset < size;) {
    const ssize_t count = transfer(offset, size - offset);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) offset += count;
  }
  return true;
}

}  // namespace

ForkedPeer::ForkedPeer() {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) return;
  child_ = fork();
  socket_.reset(sockets[is_child() ? 1 : 0]);
  close(sockets[is_child() ? 0 : 1]);
  if (is_child()) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  } else {
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &kChildResponseTimeout, sizeof(timeval));
  }
}

ForkedPeer::~ForkedPeer() {
  if (is_child()) _exit(0);
  if (child_ < 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

void ForkedPeer::send_bytes(const std::string& bytes) {
  const std::size_t size = bytes.size();
  const std::string message =
      std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
  transfer_all(message.size(), [&](std::size_t offset, std::size_t count) {
    return ::send(socket_.get(), message.data() + offset, count, MSG_NOSIGNAL);
  });
}

std::optional<std::string> ForkedPeer::receive_bytes() {
  const auto receive_into = [&](void* data, std::size_t size) {
    return transfer_all(size, [&](std::size_t offset, std::size_t count) {
      return recv(socket_.get(), static_cast<char*>(data) + offset, count, 0);
    });
  };
  std::size_t size = 0;
  if (!receive_into(&size, sizeof size)) return std::nullopt;
  std::string bytes(size, '\0');
  if (!receive_into(bytes.data(), size)) return std::nullopt;
  return bytes;
}

}  // namespace ring
