// Random sequences of messages. Properties, `ringsim fuzz` and `ringsim diff --random` all use
// these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "host/testing/message_space.hpp"

namespace ring::generate {

struct Message {
  std::size_t space = 0;  // an index into InputSpace::spaces, which determines the receiver
  Bytes bytes;            // padding is zero

  bool operator==(const Message&) const = default;
};

using Sequence = std::vector<Message>;

struct InputSpace {
  std::vector<MessageSpace> spaces;  // one for each receiving kernel; not empty
  std::vector<Number> hints;         // candidate values for any field that can represent them
};

/// The same arguments give the same messages on every machine.
Sequence generate_sequence(const InputSpace& input_space, std::size_t length, std::uint64_t seed);

/// For InputSpace::hints: random values would never satisfy `key == 0xdead`.
std::vector<Number> extract_integer_literals(const std::filesystem::path& source);

}  // namespace ring::generate
