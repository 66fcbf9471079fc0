// An index of a module's DWARF: its variables, its functions and their enclosing scopes.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ringsim/host/finding.hpp>

namespace ring {

/// A debugging information entry. It inherits the attributes of its declaration or abstract origin.
class Die {
 public:
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  int tag() const { return dwarf_tag(&die_); }
  Dwarf_Off offset() const { return dwarf_dieoffset(&die_); }
  std::string_view name() const;
  SourceLine get_declaration_line() const;
  bool has(unsigned attribute) const { return dwarf_hasattr_integrate(&die_, attribute) != 0; }
  bool covers(std::uint64_t address) const { return dwarf_haspc(&die_, address) == 1; }
  /// A negative constant is returned as its two's complement.
  std::optional<std::uint64_t> number(unsigned attribute) const;
  std::optional<Die> get_referenced(unsigned attribute) const;
  std::vector<Die> children() const;
  /// The offset of a variable with static storage, in the module or in the thread-local block.
  std::optional<std::uint64_t> static_offset() const;

  Dwarf_Die* get() const { return &die_; }

 private:
  mutable Dwarf_Die die_;
};

struct InlinedCall {
  Die callee;
  std::vector<SourceLine> lines;  // of the call, and then of each enclosing inlined call
};

class DebugInfo {
 public:
  explicit DebugInfo(Elf* elf);

  const std::vector<Die>& get_units() const { return units_; }
  /// With its namespaces and classes; empty if it has no name.
  std::string qualified_name(Die die) const;
  bool is_class_member(const Die& die) const;
  /// Those with static storage, and `extern` declarations.
  const std::vector<Die>& variables() const { return variables_; }
  std::optional<Die> find_function_at(std::uint64_t address) const;
  /// The line of the instruction at `address`, and then that of each enclosing inlined call.
  std::vector<StackFrame> get_inline_stack(std::uint64_t address) const;
  /// The inlined calls in the function at `address` whose callees' names start with `prefix`.
  std::vector<InlinedCall> find_inlined_calls(std::uint64_t address, std::string_view prefix) const;

 private:
  void index(const Die& scope);

  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  std::unordered_map<Dwarf_Off, Die> enclosing_;  // the namespace or class of what lies in one
  std::vector<Die> units_, variables_, functions_;
};

}  // namespace ring
