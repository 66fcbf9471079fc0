#include "host/runtime/protocol.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace ring {
namespace {

struct MessageHeader {
  std::uint32_t payload_bytes;
  std::uint32_t kind;
};

}  // namespace

void Channel::send_bytes(MessageKind kind, const std::string& payload) const {
  const MessageHeader header{static_cast<std::uint32_t>(payload.size()), std::to_underlying(kind)};
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + payload;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw ChannelClosed();
    if (count > 0) rest.remove_prefix(count);
  }
}

void Channel::fill_buffer(std::size_t byte_count) {
  while (buffer_.size() < byte_count) {
    if (wait_until_readable_) wait_until_readable_();
    std::array<char, 4096> bytes;
    const ssize_t count = recv(descriptor_, bytes.data(), bytes.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) throw ChannelClosed();
    if (count > 0) buffer_.append(bytes.data(), count);
  }
}

Message Channel::receive() {
  MessageHeader header{};
  fill_buffer(sizeof header);
  std::memcpy(&header, buffer_.data(), sizeof header);
  fill_buffer(sizeof header + header.payload_bytes);
  Message message{static_cast<MessageKind>(header.kind),
                  BinaryArchive(buffer_.substr(sizeof header, header.payload_bytes))};
  buffer_.erase(0, sizeof header + header.payload_bytes);
  return message;
}

Message Channel::receive_reply(const Handler& handler) {
  for (;;) {
    Message message = receive();
    if (message.kind == MessageKind::reply) return message;
    handler(message);
  }
}

}  // namespace ring
