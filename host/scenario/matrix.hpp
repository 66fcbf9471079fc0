// The `matrix` of a scenario: parameters with lists of values, which replace ${NAME} in its values.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/scenario/value.hpp"

namespace ring {

class Matrix {
 public:
  /// Reads the `matrix` key of `root`, the tree of `file`. Each of `settings` is NAME=VALUE, and
  /// replaces the values of a parameter by one. Throws Error.
  Matrix(std::filesystem::path file, const Value& root, std::span<const std::string> settings);

  /// The settings of each combination. The last parameter varies fastest.
  std::vector<std::vector<std::string>> list_combinations() const;
  /// Replaces the references in `root`. Throws Error unless there is exactly one combination.
  Value expand(const Value& root) const;

 private:
  struct Parameter {
    std::string name;
    std::vector<Value> values;
    unsigned line = 0;
  };

  void apply_setting(const std::string& setting);
  Value substitute(const Value& value) const;
  Value substitute_in_scalar(const Value& scalar) const;
  const Value& get_value(std::string_view name, unsigned line) const;
  std::vector<std::string> get_names() const;

  std::filesystem::path file_;
  std::vector<Parameter> parameters_;
};

}  // namespace ring
