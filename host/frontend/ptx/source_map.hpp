// Maps PTX instructions to the user's source.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

/// A position in the PTX text, with the `.loc` that applies there.
struct Position {
  std::uint32_t function = 0;
  std::uint32_t line = 0;
  std::uint32_t location = kNoIndex;
};

class SourceMap {
 public:
  /// Files below `library_directories` are not the user's. If the PTX text is itself the user's
  /// source, its own lines stand in for files that do not exist.
  SourceMap(const Module& module, const std::vector<std::filesystem::path>& library_directories,
            bool is_user_source);

  /// Innermost first. Each frame has its function's mangled symbol.
  std::vector<StackFrame> get_stack(Position position) const;
  /// The line that represents `position` in a report, and the column there.
  std::pair<SourceLine, unsigned> locate(Position position) const;
  /// Throws Error at the user's line, or at the PTX line if the PTX text is the user's source.
  [[noreturn]] void fail(Position position, const std::string& cause) const;

 private:
  struct File {
    std::string path;
    StackFrame::Origin origin{};
    bool is_toolkit = false;
  };

  std::vector<StackFrame> get_stack(Position position, std::vector<unsigned>& columns) const;

  const Module& module_;
  bool is_user_source_;
  std::map<std::uint32_t, File> files_;
};

/// The qualified name in a mangled symbol, without the result, parameters or enclosing function.
std::string get_qualified_name(std::string_view symbol);

}  // namespace ring::ptx
