// Maps the return addresses of a program's host code to source locations.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "host/runtime/protocol.hpp"

namespace ring {

class HostSymbolizer {
 public:
  /// Only addresses in `files` have a location.
  HostSymbolizer(std::vector<std::filesystem::path> files,
                 std::vector<std::filesystem::path> library_directories);
  ~HostSymbolizer();

  /// Innermost first, without the functions that nvcc generates for a launch.
  std::vector<StackFrame> get_stack(const std::vector<CodeAddress>& calls);

 private:
  struct DebugFile;

  const std::vector<StackFrame>& get_inline_stack(const CodeAddress& call);

  std::vector<std::filesystem::path> files_, library_directories_;
  std::map<std::string, std::unique_ptr<DebugFile>> debug_files_;  // null without DWARF
  std::map<std::pair<std::string, std::uint64_t>, std::vector<StackFrame>> inline_stacks_;
};

}  // namespace ring
