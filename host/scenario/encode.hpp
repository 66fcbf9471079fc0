// Encodes a Value as the bytes of a reflected type. A value that does not fit throws Error at its
// line.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/type.hpp>

#include "host/scenario/number.hpp"
#include "host/scenario/value.hpp"

namespace ring {

using Bytes = std::vector<std::byte>;
/// Maps the name of a buffer or kernel to its index in the scenario.
using NameIndex = std::map<std::string, std::size_t, std::less<>>;
std::vector<std::string> get_keys(const NameIndex& index);

/// A pointer field that receives a buffer's address once the buffer is allocated.
struct Binding {
  std::size_t offset = 0;
  std::size_t buffer = 0;
};

/// Omitted fields are zero.
struct Encoded {
  Bytes bytes;
  std::vector<Binding> bindings;
};

/// Omitted fields are not compared.
struct Pattern : Encoded {
  std::vector<Leaf> given;
};

class Encoder {
 public:
  /// `file` is the source of the values. If `buffers` is null, pointers cannot be bound.
  explicit Encoder(std::string file, const NameIndex* buffers = nullptr);

  /// `name` identifies the value in errors. An absent value is all zero.
  Encoded encode(const Type& type, const Value& value, std::string_view name) const;
  /// Appends the encoding to `bytes`. The value may not bind a pointer.
  void append(const Type& type, const Value& value, std::string_view name, Bytes& bytes) const;
  /// The result points into `type`, which must outlive it.
  Pattern pattern(const Type& type, const Value& value, std::string_view name) const;

 private:
  std::string file_;
  const NameIndex* buffers_;
};

/// These store one scalar, and return false if it does not fit `type`.
bool store_text(const Type& type, std::string_view text, std::byte* out);
bool store_number(const Type& type, Number number, std::byte* out);
/// Explains why store_text() returned false.
std::string describe_invalid_value(const Type& type, std::string_view text);

bool is_scalar(const Type& type);

}  // namespace ring
