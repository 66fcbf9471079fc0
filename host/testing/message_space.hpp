// The messages of one type that its ranges allow, as a flat list of numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ringsim/host/range.hpp>
#include <ringsim/host/type.hpp>

#include "host/testing/array_lengths.hpp"

namespace ring::generate {

/// Represents every value of every scalar type exactly.
using Number = long double;
using Bytes = std::vector<std::byte>;

/// The values that a field may take. The elements of an array share one.
struct Domain {
  enum class Kind {
    integer,    // booleans too
    floating,   // with no range, also infinities and NaN
    choice,     // an enumerator
    character,  // of a text, which ends at its first zero
  };

  Kind kind{};
  const Type* type = nullptr;
  bool bounded = false;  // by a range, and not only by its type
  Number low = 0, high = 0;
  std::vector<Number> choices;  // the simplest first

  /// The target of shrinking: the allowed value nearest to zero.
  Number get_simplest() const;
  bool contains(Number value) const;
  /// The nearest value of the type, or for an integer the next towards zero.
  Number round_to_type(Number value) const;
};

/// One scalar of a message.
struct Scalar {
  std::size_t offset = 0;
  std::size_t domain = 0;
  std::optional<std::size_t> length;  // the entry of ArrayLengths whose array contains it
};

class MessageSpace {
 public:
  /// Throws Error for a range that names no field, is empty or does not fit its field.
  /// The count field of an entry of `lengths` ranges over the bounds of its array by default.
  MessageSpace(TypeRef type, std::vector<Range> ranges, ArrayLengths lengths = {});

  const TypeRef& type() const { return type_; }
  const ArrayLengths& get_lengths() const { return lengths_; }
  /// Those in arrays with a length come last.
  const std::vector<Scalar>& scalars() const { return scalars_; }
  const std::vector<Domain>& domains() const { return domains_; }
  const Domain& get_domain(const Scalar& scalar) const { return domains_[scalar.domain]; }

  Number get(const Bytes& message, const Scalar& scalar) const;
  void set(Bytes& message, const Scalar& scalar, Number value) const;
  /// False for an element beyond the length of its array.
  bool is_used(const Bytes& message, const Scalar& scalar) const;
  /// Zeroes the unused elements of arrays and the bytes after the terminator of each text, so that
  /// formatting and parsing round-trip.
  void normalize(Bytes& message) const;

 private:
  struct Text {
    std::size_t offset, size;
  };

  TypeRef type_;
  ArrayLengths lengths_;
  std::vector<Scalar> scalars_;
  std::vector<Domain> domains_;
  std::vector<Text> texts_;
};

}  // namespace ring::generate
