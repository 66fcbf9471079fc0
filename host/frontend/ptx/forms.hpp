// The instruction tables, and the matching of an instruction against them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

/// How the origins of an instruction's operands pass to its results. See abi::Origin.
enum class Flow : std::uint8_t {
  compute,      // the result is computed from all operands
  copy,         // the same, but the result holds an operand's bits
  merge,        // the result holds some bits of each operand
  conjunction,  // the result is decided by an operand that is 0
  disjunction,  // the result is decided by an operand that is true
  select,       // the third operand selects the first or the second
  shuffle,      // the code takes the origin in `origin`, and leaves the result's there
  use,          // the instruction uses all operands
  stateful,     // the same, and the simulator must be told when the thread exits
};

/// One row of an instruction table.
struct Form {
  /// Alternative opcodes, and then groups of alternative modifiers, which may come in any order.
  /// A group ending in `?` is optional, and one ending in `=x` is x if absent. A name in capitals
  /// stands for a set of alternatives.
  std::string_view pattern;
  /// The type of each operand, after `=` for a result. T, U and V are the instruction's types, W
  /// is T at twice the width, and A and B are addresses in its first and second state space.
  std::string_view operands;
  /// A C++ expression for each result, separated by `;`, or a statement if there is no result.
  ///   $0..$9    an operand                     #1..#9  an operand, decoded as a float
  ///   $T $U $V  the types, or their elements   $E      the function that encodes a float result
  ///   $a $b $c  the first groups' modifiers    $z      the opcode, without trailing digits
  ///   $M        the arithmetic modifiers       $N      the opcode's last character
  ///   $O $S $Q  order, scope and abi::Mode     $L      the abi::BarrierLocation
  ///   $?name?   whether a modifier is present  $K      whether a bulk copy needs proxy fences
  /// If the last type is a packed pair, the code applies to each element, unless it has $Q.
  std::string_view code;
  Flow flow = Flow::compute;
};

std::span<const Form> get_arithmetic_forms();
std::span<const Form> get_synchronization_forms();

/// An instruction's modifiers, in the order of a pattern's groups.
struct Match {
  bool has(std::string_view name) const { return std::ranges::contains(groups, name); }

  std::vector<std::string_view> groups;  // empty for an absent one
  std::vector<const ScalarType*> types;
  std::vector<std::string_view> spaces;
};

/// Returns nothing unless `pattern` accounts for the opcode and every modifier.
std::optional<Match> match_pattern(std::string_view pattern, const Instruction& instruction);

/// The rows for an opcode, from both tables.
std::span<const Form* const> get_forms(std::string_view opcode);

/// Such as "ld.global.u32".
std::string format_mnemonic(const Instruction& instruction);

/// Why no pattern matches: the feature that the instruction belongs to, or its unknown part.
std::string explain_mismatch(const Instruction& instruction,
                             std::span<const std::string_view> patterns);

std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace ring::ptx
