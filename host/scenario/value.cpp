#include "host/scenario/value.hpp"

#include <utility>

#include "host/system/wording.hpp"

namespace ring {

Value Value::scalar(std::string text, unsigned line) {
  Value value;
  value.kind_ = Kind::scalar;
  value.line_ = line;
  value.text_ = std::move(text);
  return value;
}

Value Value::null_literal(std::string text, unsigned line) {
  Value value = scalar(std::move(text), line);
  value.is_null_literal_ = true;
  return value;
}

Value Value::list(std::vector<Value> items, unsigned line) {
  Value value;
  value.kind_ = Kind::list;
  value.line_ = line;
  value.items_ = std::make_shared<const std::vector<Value>>(std::move(items));
  return value;
}

Value Value::map(std::vector<Value> members, unsigned line) {
  Value value = list(std::move(members), line);
  value.kind_ = Kind::map;
  return value;
}

Value Value::with_key(std::string key, unsigned line) const {
  Value member = with_line(line != 0 ? line : line_);
  member.key_ = std::move(key);
  return member;
}

Value Value::with_line(unsigned line) const {
  Value value = *this;
  value.line_ = line;
  return value;
}

const Value* Value::find(std::string_view key) const {
  if (!is_map()) return nullptr;
  for (const Value& member : items()) {
    if (member.key_ == key) return &member;
  }
  return nullptr;
}

std::string Value::describe() const {
  if (is_scalar()) return quote(text_);
  return is_list() ? "a list" : is_map() ? "a map" : "nothing";
}

}  // namespace ring
