// Typed access to one map of a scenario. Every accessor throws Error at the offending line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/scenario/value.hpp"

namespace ring {

class Section {
 public:
  using Keys = std::initializer_list<std::string_view>;

  /// Rejects keys that are not in `keys` and do not start with "x-". `description` names the
  /// section in errors: "a kernel". `file`, `map` and `description` must outlive the object.
  Section(const std::filesystem::path& file, const Value& map, std::string_view description,
          Keys keys);
  Section get_section(const Value& map, std::string_view description, Keys keys) const;

  [[noreturn]] void throw_error(const Value& at, const std::string& cause) const;
  void require_at_most_one(Keys keys) const;

  unsigned get_line() const { return map_.line(); }
  /// An absent value at the section's line if `key` is missing.
  const Value& operator[](std::string_view key) const;
  bool has(std::string_view key) const { return map_.find(key) != nullptr; }
  /// Throws if `key` is missing or has no value.
  const Value& get_required(std::string_view key) const;

  /// Also rejects a null literal, for a key that takes a list or a map.
  void require_not_null(std::string_view key) const;

  std::string get_text(std::string_view key) const { return get_text(get_required(key), key); }
  std::string get_text(const Value& value, std::string_view name) const;
  /// An absolute path, or an empty one if `key` is missing.
  std::filesystem::path get_path(std::string_view key) const;
  std::filesystem::path get_path(const Value& value, std::string_view name) const;
  /// The index of the key's value among `names`.
  std::size_t get_choice(std::string_view key, const std::vector<std::string>& names) const;
  /// Empty if `key` is missing.
  std::span<const Value> get_list(std::string_view key) const;
  std::span<const Value> get_members(std::string_view key) const;
  /// A scalar is treated as a list of one item.
  std::span<const Value> get_one_or_more(std::string_view key) const;

  std::uint64_t get_integer(const Value& value, std::string_view name, std::uint64_t min,
                            std::uint64_t max) const;
  double get_tolerance() const;

  /// These leave `target` unchanged if `key` is missing.
  void read(std::string_view key, bool& target) const;
  template <class T>
  void read(std::string_view key, T& target, std::uint64_t min = 0,
            std::uint64_t max = std::numeric_limits<T>::max()) const {
    if (has(key)) target = static_cast<T>(get_integer((*this)[key], key, min, max));
  }
  template <class T>
  void read(std::string_view key, std::optional<T>& target, std::uint64_t min = 0,
            std::uint64_t max = std::numeric_limits<T>::max()) const {
    if (has(key)) read(key, target.emplace(), min, max);
  }

 private:
  const std::filesystem::path& file_;
  const Value& map_;
  std::string_view description_;
  Value absent_;
};

}  // namespace ring
