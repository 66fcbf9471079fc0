// The syntax tree of a PTX module, with every name resolved.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/finding.hpp>

namespace ring::ptx {

inline constexpr std::uint32_t kNoIndex = ~0U;

struct ScalarType {
  enum class Kind : std::uint8_t { predicate, bits, unsigned_integer, signed_integer, floating };

  std::string_view name;
  Kind kind{};
  unsigned byte_count = 0;
  std::string_view element;  // of a packed pair such as f16x2; otherwise empty
};

/// Returns null if `name`, which has no leading dot, is not a type.
const ScalarType* find_type(std::string_view name);

struct Operand {
  enum class Kind : std::uint8_t {
    name,  // only while its function is being parsed
    register_name,
    special_register,
    integer,
    float_bits,
    double_bits,
    variable,  // plus the offset in `value`
    function,
    label,
    sink,     // _
    vector,   // {a, b}
    list,     // (a, b)
    pair,     // a|b
    address,  // [a + value]
  };

  Kind kind{};
  bool is_negated = false;
  std::uint32_t index = 0;  // of the register, variable, function or label
  std::uint64_t value = 0;
  std::string name;    // of a special register
  std::string suffix;  // the x of %tid.x, or the b0 of %r1.b0
  std::vector<Operand> elements;
};

/// One `.loc` directive.
struct Location {
  std::uint32_t file = 0, line = 0, column = 0;
  std::string function;             // the symbol of an inlined function; otherwise empty
  std::uint32_t caller = kNoIndex;  // the location of the inlined call
};

struct Instruction {
  bool has_modifier(std::string_view name) const { return std::ranges::contains(modifiers, name); }

  std::string opcode;  // empty for a label, whose index is that of its only operand
  std::vector<std::string> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  std::uint32_t line = 0;  // in the PTX text
  std::uint32_t location = kNoIndex;
  std::uint32_t used_byte_mask = ~0U;  // from the pragma that marks a widened load
};

enum class StateSpace : std::uint8_t { global, constant, shared, local, parameter, opaque };

struct Variable {
  /// An address in an initializer.
  struct Relocation {
    std::size_t offset = 0;
    Operand target;
    int byte_index = -1;  // if not negative, only this byte of the address is stored
  };

  std::string name;
  StateSpace space{};
  const ScalarType* type = nullptr;
  std::size_t byte_count = 0;
  std::size_t alignment = 1;
  bool is_array = false;
  bool is_extern = false;
  bool is_pointer = false;                  // has the attribute .ptr
  std::vector<std::uint8_t> initial_bytes;  // the rest are zero
  std::vector<Relocation> relocations;
  std::uint32_t line = 0;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  std::uint32_t line = 0;
  std::uint32_t location = kNoIndex;
  std::vector<std::uint32_t> parameters, results;  // indices of variables
  std::vector<const ScalarType*> registers;
  std::vector<Instruction> body;
  /// Performance directives such as `maxntid`, with their values.
  std::map<std::string, std::vector<std::uint64_t>, std::less<>> directives;
  /// The labels of each `.branchtargets` list, by the list's own label.
  std::map<std::uint32_t, std::vector<Operand>> branch_targets;
};

struct Module {
  std::string path;                 // of the PTX text
  std::vector<Variable> variables;  // of every scope
  std::vector<Function> functions;
  std::vector<Location> locations;
  std::map<std::uint32_t, std::string> files;
  /// The contents of the debug sections, in which every address is zero.
  std::map<std::string, std::string> sections;
};

}  // namespace ring::ptx
