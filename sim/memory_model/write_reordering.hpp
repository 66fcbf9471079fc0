// Lets a thread's strong writes to different addresses take effect out of order.
//
// A write is never buffered: it updates memory at once. Instead, a later write to the same location
// may be inserted before it in coherence order, which is the same execution as if the earlier write
// had been delayed. The earlier write can be displaced in this way if
//  - it does not happen before the later one, and no read of it does;
//  - it is overtaken: its thread, or one that follows it through a barrier, has since written
//    another address, and the later writer depends on that write or on a more recent one;
//  - no fence or release with a wide enough scope completed it before that dependency; and
//  - it is a store, or an update whose result nothing has used, which can be applied again.
// Without the second condition, a different interleaving would give the same result.
#pragma once

#include <array>

#include "sim/memory_model/history.hpp"
#include "sim/memory_model/updates.hpp"

namespace ring::sim {

class WriteReordering {
 public:
  /// A position in a location's coherence order, before its latest write.
  struct Position {
    VisibleWrite source;         // the write that precedes the position
    Write* displaced = nullptr;  // the write that follows it
    unsigned displaced_count = 0;
  };
  using Positions = std::array<Position, StoreHistory::kMaxVisibleWrites - 1>;

  WriteReordering(const Causality& causality, StoreHistory& history, bool is_enabled)
      : is_enabled_(is_enabled), causality_(causality), history_(history) {}

  /// If false, no other member may be called.
  bool is_enabled() const { return is_enabled_; }

  void record_write(const StrongAccess& access, const WriteOperation& operation,
                    const Write& write);
  /// `actor` has read or overwritten `write`.
  static void record_dependency(const Actor& actor, const Write& write);
  /// The value that the write with `serial` read or wrote is in use, and can no longer change.
  void pin_write(std::uint64_t serial) {
    if (history_.find(serial)) get_state(serial).is_pinned = true;
  }
  /// A fence or a release access completes the writes that happen before it, within `scope`.
  void complete_writes(const Actor& actor, Order order, Scope scope);

  /// Fills `positions`, latest first, with those at which `access` may take effect. Returns their
  /// count.
  unsigned collect_positions(const StrongAccess& access, const WriteOperation& operation,
                             Write& latest, Positions& positions);
  /// Applies the updates that follow `inserted` again, up to `latest`.
  void replay_displaced_writes(const Write& inserted, Write& latest);

  bool was_displaced(const Write& write) const {
    return history_.find(write.serial) && get_state(write.serial).was_displaced;
  }
  /// The write that took effect before `displaced` although it executed after it, and through which
  /// `access` depends on it.
  const Write& find_overtaking_write(const StrongAccess& access, const Write& displaced) const;

 private:
  static constexpr std::uint64_t kNever = -1;

  struct WriteState {
    WriteOperation operation;
    std::uint64_t overtaken_by;  // a serial, or kNever
    /// For block, device and system scope: the last serial when the write was completed, or kNever.
    std::array<std::uint64_t, 3> completed_at;
    Scope acquired_scope;  // at which its thread has acquired what it read
    bool is_mapped;        // the host can write the location
    bool is_pinned;
    bool was_displaced;
  };

  WriteState& get_state(std::uint64_t serial) { return states_[serial % states_.size()]; }
  const WriteState& get_state(std::uint64_t serial) const {
    return states_[serial % states_.size()];
  }
  void mark_overtaken_writes(const Actor& actor, const Write& write);
  void complete_write(WriteState& state, Scope scope) const;

  bool is_enabled_;
  const Causality& causality_;
  StoreHistory& history_;
  std::array<WriteState, StoreHistory::kWindowSize> states_;  // valid for writes in the window
};

}  // namespace ring::sim
