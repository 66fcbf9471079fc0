#include "host/scenario/section.hpp"

#include <algorithm>
#include <format>

#include <ringsim/host/finding.hpp>

#include "host/scenario/number.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

std::string format_key_hint(const std::string& key, Section::Keys keys) {
  if (key.ends_with('>')) return "; a template instance that has a comma needs quotes";
  if (key.find(':') != std::string::npos) return "; a colon needs a plain space after it";
  return format_suggestion(key, {keys.begin(), keys.end()});
}

}  // namespace

Section::Section(const std::filesystem::path& file, const Value& map, std::string_view description,
                 Keys keys)
    : file_(file), map_(map), description_(description), absent_(Value().with_line(map.line())) {
  if (!map.is_map()) {
    throw_error(map, std::format("{} is a map of keys such as '{}: ...', not {}", description,
                                 *keys.begin(), map.describe()));
  }
  for (const Value& member : map.items()) {
    const std::string& key = member.key();
    if (std::ranges::contains(keys, key) || key.starts_with("x-")) continue;
    throw_error(member, std::format("unknown key {} in {}{}", quote(key), description,
                                    format_key_hint(key, keys)));
  }
}

Section Section::get_section(const Value& map, std::string_view description, Keys keys) const {
  return {file_, map, description, keys};
}

void Section::throw_error(const Value& at, const std::string& cause) const {
  throw Error({file_, std::max(at.line(), 1U)}, cause);
}

void Section::require_at_most_one(Keys keys) const {
  const Value* first = nullptr;
  for (const std::string_view key : keys) {
    const Value* member = map_.find(key);
    if (member == nullptr) continue;
    if (first != nullptr) {
      throw_error(*member,
                  std::format("{} takes '{}' or '{}', not both", description_, first->key(), key));
    }
    first = member;
  }
}

const Value& Section::operator[](std::string_view key) const {
  const Value* member = map_.find(key);
  return member != nullptr ? *member : absent_;
}

const Value& Section::get_required(std::string_view key) const {
  if (!has(key)) throw_error(map_, std::format("{} needs '{}'", description_, key));
  const Value& value = (*this)[key];
  if (value.is_absent()) throw_error(value, std::format("'{}' has no value", key));
  return value;
}

void Section::require_not_null(std::string_view key) const {
  if (get_required(key).is_null()) throw_error((*this)[key], std::format("'{}' has no value", key));
}

std::string Section::get_text(const Value& value, std::string_view name) const {
  const std::string& text = value.text();
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (text.empty() || std::ranges::any_of(text, is_control)) {
    throw_error(value, std::format("'{}' takes a line of text, not {}", name, value.describe()));
  }
  return text;
}

std::filesystem::path Section::get_path(std::string_view key) const {
  return has(key) ? get_path((*this)[key], key) : std::filesystem::path();
}

std::filesystem::path Section::get_path(const Value& value, std::string_view name) const {
  return file_.parent_path() / get_text(value, name);
}

std::size_t Section::get_choice(std::string_view key, const std::vector<std::string>& names) const {
  const std::string name = get_text(key);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw_error((*this)[key],
              std::format("unknown {} {}{}", key, quote(name), format_suggestion(name, names)));
}

std::span<const Value> Section::get_list(std::string_view key) const {
  const Value& value = (*this)[key];
  if (value.is_list() || value.is_null()) return value.items();
  throw_error(value, std::format("'{}' takes a list, not {}", key, value.describe()));
}

std::span<const Value> Section::get_members(std::string_view key) const {
  const Value& value = (*this)[key];
  if (value.is_map() || value.is_null()) return value.items();
  throw_error(value,
              std::format("'{}' takes a map of 'name: value', not {}", key, value.describe()));
}

std::span<const Value> Section::get_one_or_more(std::string_view key) const {
  const Value& value = (*this)[key];
  return value.is_scalar() && !value.is_null() ? std::span(&value, 1) : get_list(key);
}

std::uint64_t Section::get_integer(const Value& value, std::string_view name, std::uint64_t min,
                                   std::uint64_t max) const {
  const Number number = parse_number(value.text()).value_or(-1);
  if (is_integer(number) && number >= min && number <= max) {
    return static_cast<std::uint64_t>(number);
  }
  const bool unbounded = max >= std::numeric_limits<std::uint32_t>::max() && !(number > max);
  throw_error(value, std::format("'{}' takes an integer from {} {}, not {}", name, min,
                                 unbounded ? "up" : std::format("to the limit of {}", max),
                                 value.describe()));
}

double Section::get_tolerance() const {
  if (!has("tolerance")) return 0;
  const Value& value = (*this)["tolerance"];
  const double number = parse_floating(value.text(), sizeof(double)).value_or(-1);
  if (number >= 0) return number;
  throw_error(value, std::format("'tolerance' takes a number from 0 up, not {}", value.describe()));
}

void Section::read(std::string_view key, bool& target) const {
  if (!has(key)) return;
  const Value& value = (*this)[key];
  const std::optional<bool> flag = parse_boolean(value.text());
  if (!flag)
    throw_error(value, std::format("'{}' takes true or false, not {}", key, value.describe()));
  target = *flag;
}

}  // namespace ring
