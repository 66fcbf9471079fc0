// Builds a Value from parser events. It implements what the parsers lack: the check for duplicate
// keys, merge keys, and the limits on nesting and aliases.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/scenario/value.hpp"

namespace ring {

/// In a map, keys and values alternate. Anchors are numbered from 1, and 0 means none.
class TreeBuilder {
 public:
  explicit TreeBuilder(const std::string& file) : file_(file) {}

  void add(Value value, std::size_t anchor = 0);
  void add_alias(std::size_t anchor, unsigned line);
  void open(Value::Kind kind, unsigned line, std::size_t anchor = 0);
  void close();

  bool expects_key() const {
    return !open_.empty() && open_.back().kind == Value::Kind::map && !open_.back().key;
  }
  /// Returns the last completed document.
  Value take();
  [[noreturn]] void throw_error(unsigned line, const std::string& cause) const;
  [[noreturn]] void throw_nesting_error(unsigned line) const;

 private:
  /// A value with its size and depth after alias expansion.
  struct MeasuredValue {
    Value value;
    std::uint64_t size = 1;
    std::size_t depth = 0;
  };
  struct OpenCollection {
    Value::Kind kind;
    unsigned line;
    std::size_t anchor;
    std::vector<Value> items = {};
    std::optional<Value> key = {};
    std::uint64_t size = 1;
    std::size_t depth = 1;
  };

  void insert(MeasuredValue node, std::size_t anchor);
  void require_unique_keys(const std::vector<Value>& members) const;
  void apply_merge_keys(std::vector<Value>& members) const;

  const std::string& file_;
  std::vector<OpenCollection> open_;
  std::unordered_map<std::size_t, MeasuredValue> anchors_;
  std::uint64_t aliased_value_count_ = 0;
  Value document_;
};

}  // namespace ring
