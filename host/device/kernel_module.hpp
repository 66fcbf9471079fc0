// Compiled device code, as a front end supplies it: a shared library on the device ABI, with its
// entries, variables and source locations. Nothing here depends on how it was compiled.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/type.hpp>

namespace ring {

struct Variable {
  enum class Storage {
    device,
    constant,  // __constant__, or const with static storage duration
    shared,
    dynamic_shared,  // the one array that every extern __shared__ declaration aliases
    bookkeeping,     // compiler-generated, such as the guard of a __shared__ object's constructor
  };

  std::string symbol;  // mangled
  Storage storage{};
  std::uint64_t offset = 0;  // from the load address, or from the start of the thread-local block
  std::size_t bytes = 0;
  bool thread_local_data = false;
  bool is_read_only = false;  // mapped without write permission
};

struct Declaration {
  std::string name;  // as written in the source
  TypeRef type;      // null if unknown
  SourceLine where;
};

/// A local variable or parameter.
struct LocalVariable {
  Declaration declaration;  // without a type if it is declared outside the user's files
  std::optional<std::ptrdiff_t> frame_offset;  // from the frame pointer, if it is in memory
  std::size_t bytes = 0;
};

struct Parameter {
  std::string name;  // empty if unnamed
  TypeRef type;      // without the reference and const
  bool is_reference = false;
  bool is_const = false;
};

struct KernelEntry {
  std::string name;    // qualified
  std::string symbol;  // of the abi::Entry that the library exports
  SourceLine where;    // of the definition
  std::vector<Parameter> parameters;
  std::uint64_t code_offset = 0;  // with `code_bytes`, the kernel's own function
  std::size_t code_bytes = 0;
  std::size_t static_shared_bytes = 0;
  std::optional<unsigned> max_threads_per_block;  // from __launch_bounds__
};

/// The lines of a call stack, innermost first.
using SourcePath = std::vector<SourceLine>;

/// Thread-safe. Returned references and spans are valid for the lifetime of the module.
class KernelModule {
 public:
  virtual ~KernelModule() = default;

  virtual const std::filesystem::path& get_library_path() const = 0;
  /// `index` is the kernel's index in its program.
  virtual const KernelEntry& get_entry(std::size_t index) const = 0;

  /// Sorted by offset, with thread-local data last.
  virtual std::span<const Variable> get_variables() const = 0;
  virtual Declaration get_declaration(const Variable& variable) const = 0;

  /// The location of the instruction at `code_offset` from the load address, followed by the call
  /// site of each function that is inlined there. Empty if the location is unknown.
  virtual std::span<const StackFrame> get_inline_stack(std::uint64_t code_offset) const = 0;
  /// Those in scope at `code_offset`, including the locals of inlined callers.
  virtual std::span<const LocalVariable> get_locals(std::uint64_t /*code_offset*/) const {
    return {};
  }
  /// The user's locals that hold a fill pattern which the program may read.
  virtual std::span<const Declaration> get_filled_locals() const { return {}; }

  /// For an unoptimized module: the calls of ringsim_use_result that remain in the optimized one.
  /// The others are ignored, so that both modules have the same schedules.
  virtual const std::vector<SourcePath>* get_used_result_paths() const { return nullptr; }
};

/// The index of the innermost frame in the user's files.
inline std::optional<unsigned> find_user_frame(std::span<const StackFrame> stack) {
  const auto frame = std::ranges::find(stack, StackFrame::Origin::user, &StackFrame::origin);
  if (frame == stack.end()) return std::nullopt;
  return frame - stack.begin();
}

/// The line that represents `stack` in a report: that of the innermost user frame, or else of the
/// innermost library frame.
inline SourceLine get_headline(std::span<const StackFrame> stack) {
  const auto frame = std::ranges::min_element(stack, {}, &StackFrame::origin);
  if (frame == stack.end() || frame->origin == StackFrame::Origin::builtin) return {};
  return frame->where;
}

/// Omits builtin frames. Consecutive frames of one function count once, since the optimizer may
/// split a function in two.
inline SourcePath get_source_path(std::span<const StackFrame> stack) {
  SourcePath path;
  for (std::size_t i = 0; i < stack.size(); ++i)
    if (stack[i].origin != StackFrame::Origin::builtin &&
        (i == 0 || stack[i].function != stack[i - 1].function))
      path.push_back(stack[i].where);
  return path;
}

/// Opaque to the simulator.
class Program;

/// The module of `program`, with or without the hooks of the memory checkers. Compiles on first
/// use, and throws Error if the source does not compile.
const std::shared_ptr<const KernelModule>& get_kernel_module(const Program& program, bool checked);
/// The checked module of `program`, with zeros in place of the fill pattern of its locals.
const std::shared_ptr<const KernelModule>& get_zero_filled_module(const Program& program);

}  // namespace ring
