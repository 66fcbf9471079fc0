// Assertions of the simulator's own invariants. They are independent of NDEBUG: every build has
// them.
#pragma once

#include <source_location>

namespace ring::sim {

/// Prints `condition` and its location, and aborts. The signal is not reported as a kernel's crash.
[[noreturn, gnu::cold]] void abort_on_violated_invariant(
    const char* condition, std::source_location location = std::source_location::current());

}  // namespace ring::sim

#define RINGSIM_ASSERT(...) \
  ((__VA_ARGS__) ? void() : ::ring::sim::abort_on_violated_invariant(#__VA_ARGS__))
