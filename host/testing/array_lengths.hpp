// The arrays of one type whose used length is stored in another field.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <ringsim/host/range.hpp>
#include <ringsim/host/type.hpp>

namespace ring {

class ArrayLengths {
 public:
  struct Entry {
    /// The value of the count field, clamped to the bounds of the array.
    std::size_t get_length(const std::byte* value) const;

    ArrayLength paths;
    Field array, count;  // with offsets from the start of the whole value
  };

  ArrayLengths() = default;
  /// Ignores an entry of `lengths` whose array is not a field of `type`, which may be null. Throws
  /// Error if the field is no array, or if its count is not an integer field.
  ArrayLengths(TypeRef type, std::span<const ArrayLength> lengths);

  const std::vector<Entry>& get_entries() const { return entries_; }

  void zero_unused_elements(std::byte* value) const;
  /// The type with each array reduced to its length in `value`, for printing.
  TypeRef get_used_type(const std::byte* value) const;

 private:
  TypeRef type_;
  std::vector<Entry> entries_;
};

}  // namespace ring
