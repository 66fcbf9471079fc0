// The C++ types and function signatures of a translation unit.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "host/device/kernel_module.hpp"

namespace ring {

struct Function {
  std::string name;  // qualified
  SourceLine where;  // of the definition
  TypeRef result;    // null for void
  std::vector<Parameter> parameters;
};

class Die;
class TypeReader;

std::vector<Parameter> read_parameters(const Die& function, TypeReader& types);

/// A call of an always-inlined function template, with one of its type arguments.
struct TemplateUse {
  std::string name;  // unqualified
  TypeRef argument;
  SourceLine where;
};

/// Thread-safe. Each index refers to the corresponding list of the Unit.
class Reflection {
 public:
  virtual ~Reflection() = default;

  virtual Function get_function(std::size_t function_index) const = 0;
  virtual TypeRef get_type(std::size_t type_index) const = 0;
  /// The uses of templates whose names start with `prefix`, in a function and in its callees.
  virtual std::vector<TemplateUse> get_template_uses(std::size_t function_index,
                                                     std::string_view prefix) const = 0;
};

}  // namespace ring
