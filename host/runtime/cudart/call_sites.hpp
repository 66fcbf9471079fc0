// Numbers the call stacks of host code, so that a shadow cell can hold one.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "host/runtime/protocol.hpp"

namespace ring::cudart {

class CallSites {
 public:
  /// Follows frame pointers from `frame` up to `stack_top`. Instrumented code has them.
  sim::CodeSite capture_from_frame(const void* frame, std::uintptr_t stack_top);
  /// Slower, and also correct through other libraries and signal handlers.
  sim::CodeSite capture_by_unwinding();
  /// Innermost first. Each offset is within a call instruction.
  std::vector<CodeAddress> get_calls(sim::CodeSite site) const;

 private:
  struct Stack {
    /// Returns false if the stack is full.
    bool add_call(std::uintptr_t address);

    std::array<std::uintptr_t, 48> addresses;
    std::size_t size = 0;
    std::uint64_t hash = 0;
  };

  sim::CodeSite intern_stack(const Stack& stack);

  std::unordered_map<std::uint64_t, sim::CodeSite> sites_by_hash_;
  std::vector<std::vector<std::uintptr_t>> stacks_;  // by site, from 1
};

}  // namespace ring::cudart
