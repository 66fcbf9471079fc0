// The layout of a user's type, read from the compiler's debug information.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ring {

struct Type;
using TypeRef = std::shared_ptr<const Type>;

/// Members of base classes and of anonymous structs and unions are flattened into fields.
struct Field {
  std::string name;
  std::size_t offset = 0;
  TypeRef type;
  /// Whether it is in a union member other than the first widest one. It can be set or checked by
  /// name, but traversal, formatting and comparison use only that widest member.
  bool is_union_alternative = false;
};

struct Enumerator {
  std::string name;
  std::int64_t value = 0;
};

struct Type {
  enum class Kind {
    boolean,
    character,  // plain char; an array of them is text
    signed_integer,
    unsigned_integer,
    floating,
    enumeration,
    pointer,
    array,  // also std::array
    structure,
  };

  Kind kind{};
  std::string name;
  std::size_t size = 0;
  TypeRef element;        // array element, pointee (may be null) or underlying integer type
  std::size_t count = 0;  // of an array
  std::vector<Field> fields;
  std::vector<Enumerator> enumerators;
  /// A bit-field is `bits` wide and starts at bit `first_bit` of its `size` bytes, which it may
  /// share with other fields. So access integers only through load_integer() and store_integer().
  unsigned bits = 0;
  unsigned first_bit = 0;
  bool is_bfloat16 = false;  // otherwise a 2-byte floating-point type is IEEE binary16
};

/// i8 to i64, u8 to u64, f16, bf16, f32, f64 or bool; otherwise null.
TypeRef get_builtin_type(std::string_view name);
TypeRef make_array_type(TypeRef element, std::size_t count);

/// Returns null if `type` has no field `name`.
const Field* find_field(const Type& type, std::string_view name);
/// Whether `type` is an array of plain char. Its text ends at the first NUL, if any.
bool is_text(const Type& type);

/// The path of the innermost member that contains byte `offset`: ".levels[3].price".
std::string get_path_at(const Type& type, std::size_t offset);

/// A scalar or a text within a value.
struct Leaf {
  std::string path;  // such as ".levels[3].price"
  std::size_t offset = 0;
  const Type* type = nullptr;  // owned by the root type
};

/// In declaration order, without padding.
std::vector<Leaf> get_leaves(const Type& type);

// Below, `value` points at `type.size` bytes of any alignment.

/// For scalars that are not floating-point. Signed values are sign-extended to 64 bits.
std::uint64_t load_integer(const Type& type, const std::byte* value);
void store_integer(const Type& type, std::byte* value, std::uint64_t integer);
bool is_signed(const Type& type);
std::int64_t get_min_integer(const Type& type);
std::uint64_t get_max_integer(const Type& type);

struct FloatingLimits {
  int digits = 0;  // of the significand
  double max = 0, min_normal = 0, min_subnormal = 0;
};

FloatingLimits get_floating_limits(const Type& type);
/// Rounds to the nearest value of `type`, or to infinity on overflow.
double round_floating(const Type& type, long double number);
double load_floating(const Type& type, const std::byte* value);
void store_floating(const Type& type, std::byte* value, double number);

/// One line of YAML that parses to the same value: `{side: Buy, name: "ab", at: [1.5, .nan]}`. A
/// char is a quoted character or a number, and text that is not UTF-8 is a list of numbers.
std::string format_value(const Type& type, const std::byte* value);

struct Leeway {
  double tolerance = 0;  // the maximum absolute difference of floating-point values
  /// Paths to exclude, with their members: "stamp", "levels[3].price", or "levels.price" for every
  /// element.
  std::vector<std::string> ignore = {};
};

struct Difference {
  std::string path;         // such as ".levels[3].price"
  std::string left, right;  // formatted
};

/// Whether `pattern`, an entry of Leeway::ignore, matches `path` or a prefix of it.
bool matches_path(std::string_view pattern, std::string_view path);

/// Compares leaf by leaf, ignoring padding. All NaNs are equal, as are 0 and -0.
std::optional<Difference> find_first_difference(const Type& type, const std::byte* left,
                                                const std::byte* right, const Leeway& options = {});

}  // namespace ring
