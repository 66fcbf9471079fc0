// Reads the PTX that nvcc embeds in a program.
#pragma once

#include "host/frontend/ptx/syntax.hpp"

namespace ring::cudart {

/// `wrapper` is the argument of __cudaRegisterFatBinary. With -rdc, the PTX of all its translation
/// units is linked. Code without uncompressed PTX is left out. Sets `architecture` to that of
/// the PTX.
ptx::Module read_fat_binary(const void* wrapper, unsigned& architecture);

/// Whether -rdc linked it. The program's constructors fill in the list of its translation units.
bool is_linked_fat_binary(const void* wrapper);

/// Calls `visit` for `operand` and each operand within it.
template <class Operand, class Visitor>
void visit_operands(Operand& operand, const Visitor& visit) {
  visit(operand);
  for (Operand& element : operand.elements) visit_operands(element, visit);
}

/// Whether nvcc made it for a string literal or another constant, with a name that is unique only
/// in its translation unit.
bool is_literal(const ptx::Variable& variable);

}  // namespace ring::cudart
