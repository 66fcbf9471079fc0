// Decides whether an out-of-range subscript is used for an access.
//
// The compiler checks `array[index]` also where only its address is taken, which is harmless. So a
// violation stays pending, and is a finding only if the thread then accesses that element.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/state/device_state.hpp"

namespace ring::sim {

struct SubscriptViolation {
  ThreadId thread = 0;
  CodeSite site = 0;
  std::string_view array_type;  // as the compiler prints it: 'int [4][8]'
  std::size_t element_count = 0;
  std::int64_t index = 0;
  bool is_index_signed = true;
  /// The compiler also checks `array + index`, with which the first row may address a whole matrix.
  bool may_be_pointer_offset = false;
};

/// Call the non-inline members on the host's stack.
class SubscriptChecker {
 public:
  explicit SubscriptChecker(const DeviceState& device) : device_(device) {}

  /// Returns false, with no effect, if an access to the array would have no hook. The violation
  /// must then be reported at once.
  bool defer_violation(const SubscriptViolation& violation);
  bool has_pending() const { return !pending_.empty(); }

  /// The pending violation that gave the address of the running thread's valid access. `region` is
  /// null for the stack and for constant data.
  std::optional<SubscriptViolation> check_access(const Region* region, const void* address,
                                                 CodeSite site);
  /// The running thread's pending violation in the statement of `site`.
  std::optional<SubscriptViolation> find_pending(CodeSite site) const;

 private:
  /// Violations expire after this many accesses.
  static constexpr unsigned kMaxPendingAccesses = 32;

  /// Where the declarations have an array with the violation's element count.
  enum class ArrayStorage { undeclared, declared, unhooked };
  struct Pending {
    SubscriptViolation violation;
    ArrayStorage storage;
  };

  ArrayStorage classify_array(const SubscriptViolation& violation) const;
  bool is_same_statement(const SubscriptViolation& violation, CodeSite site) const;

  const DeviceState& device_;
  std::vector<Pending> pending_;
  unsigned remaining_access_count_ = 0;
  std::map<std::pair<const void*, CodeSite>, ArrayStorage> storage_by_site_;
};

}  // namespace ring::sim
