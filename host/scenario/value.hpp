// A parsed YAML or JSON tree. A scalar stays text until its target type is known, so it is rounded
// at most once.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ring {

/// Copies are cheap: they share their items.
class Value {
 public:
  enum class Kind : std::uint8_t { absent, scalar, list, map };

  Value() = default;
  static Value scalar(std::string text, unsigned line = 0);
  /// A plain null, Null, NULL or ~. It is text where the target type accepts text.
  static Value null_literal(std::string text, unsigned line);
  static Value list(std::vector<Value> items, unsigned line = 0);
  /// Each member must have a key; see with_key().
  static Value map(std::vector<Value> members, unsigned line = 0);
  /// A copy with `key`, for use as a map member. A non-zero `line` replaces its line.
  Value with_key(std::string key, unsigned line = 0) const;
  Value with_line(unsigned line) const;

  Kind kind() const { return kind_; }
  bool is_absent() const { return kind_ == Kind::absent; }
  /// Absent, or a null literal.
  bool is_null() const { return is_absent() || is_null_literal_; }
  bool is_scalar() const { return kind_ == Kind::scalar; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }

  unsigned line() const { return line_; }
  const std::string& key() const { return key_; }
  const std::string& text() const { return text_; }
  /// A list's items, or a map's members in the order written.
  std::span<const Value> items() const { return items_ ? *items_ : std::span<const Value>(); }
  /// The member under `key`, or null.
  const Value* find(std::string_view key) const;

  /// For error messages: "a list", "'abc'".
  std::string describe() const;

 private:
  Kind kind_ = Kind::absent;
  bool is_null_literal_ = false;
  unsigned line_ = 0;
  std::string key_;
  std::string text_;
  std::shared_ptr<const std::vector<Value>> items_;
};

}  // namespace ring
