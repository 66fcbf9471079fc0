// Detects data races and reads of uninitialized memory, with byte granularity.
//
// As in FastTrack (Flanagan and Freund, PLDI 2009), most words need only their last write and last
// read. A word gets a cell for each byte when an access covers part of it, and an AccessSet when no
// single access subsumes the others.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "sim/checkers/byte_cells.hpp"
#include "sim/memory_model/causality.hpp"
#include "sim/memory_model/history.hpp"
#include "sim/state/shadow.hpp"

namespace ring::sim {

struct Race {
  const Region* region;
  std::size_t offset;
  Access earlier, later;
  bool earlier_writes, later_writes;
  std::size_t later_bytes;
  bool is_noncoherent = false;  // the later access is an __ldg
};

class RaceChecker {
 public:
  class Listener {
   public:
    virtual void on_race(const Race& race) = 0;
    virtual void on_uninitialized_read(const Region& region, std::size_t offset, std::size_t bytes,
                                       Access read) = 0;
    /// A read that is not an error by itself, and includes uninitialized bytes.
    virtual void on_uninitialized_copy(const Region& region, std::size_t offset, std::size_t bytes,
                                       Access read) = 0;

   protected:
    ~Listener() = default;
  };

  /// The thread that makes an access, and its block's log.
  struct Accessor {
    Actor actor;
    ReadLog* log;
  };

  RaceChecker(const Causality& causality, Listener& listener)
      : causality_(causality), listener_(&listener) {}

  /// Fast paths for a plain access to one cell. They return false, with no effect, if the general
  /// path is needed.
  [[gnu::always_inline]] bool try_read(const Region& region, Cell& cell, ThreadId thread,
                                       const BlockClocks& block, ReadLog& log,
                                       CodeSite site) const {
    if ((cell.write.bits & Access::kInflated) || !is_trivially_ordered(cell.write, thread, block) ||
        (cell.write.time == 0 && !region.is_initialized))
      return false;
    return try_record_read(cell, {thread, causality_.get_time(), Access::encode_plain(site)}, block,
                           log);
  }

  [[gnu::always_inline]] bool try_write(Cell& cell, ThreadId thread, const BlockClocks& block,
                                        CodeSite site) const {
    if ((cell.write.bits & Access::kInflated) || !is_trivially_ordered(cell.write, thread, block) ||
        !is_trivially_ordered(cell.read, thread, block) || has_logged_peers(cell.read, block))
      return false;
    cell = {{thread, causality_.get_time(), Access::encode_plain(site)}, {}};
    return true;
  }

  /// The word's four cells, if it has one for each byte.
  Cell* find_byte_cells(const Cell& word) const {
    return word.write.bits & Access::kSplit ? byte_cells_[word.write.thread].data() : nullptr;
  }

  /// `is_scalar` means that the bytes are one value, which must be initialized.
  void read(const Accessor& accessor, Region& region, std::size_t offset, std::size_t bytes,
            CodeSite site, bool is_scalar);
  void write(const Accessor& accessor, Region& region, std::size_t offset, std::size_t bytes,
             CodeSite site);

  /// Tells `listener` what a plain access would find, and does not record the access.
  void probe(const Accessor& accessor, Region& region, std::size_t offset, std::size_t bytes,
             bool is_write, CodeSite site, Listener& listener);
  /// Returns the previous listener.
  Listener& set_listener(Listener& listener) { return *std::exchange(listener_, &listener); }

  enum class Strong { load, store, exchange, update };
  /// `stale` is the write that a read returned, if not the latest. `serial` is the one that the
  /// history will assign to the access, if it writes.
  void strong(const StrongAccess& access, ReadLog& log, Strong kind, const VisibleWrite* stale,
              std::uint64_t serial);

  /// Fast path for an update of a whole word that follows an update of the same kind in its block.
  bool try_update(Cell& cell, const StrongAccess& access) const {
    const Access update{access.actor.id, causality_.get_time(),
                        Access::encode_strong(access.site, access.mode, true)};
    if (cell.read.time != 0 || !update.is_strong() ||
        !access.actor.block->contains(cell.write.thread) ||
        ((cell.write.bits ^ update.bits) & (Access::kKindBits | Access::kInflated)) != 0)
      return false;
    cell.write = update;
    return true;
  }

  /// Reports each write to the bytes since `launch_time`, which a noncoherent read may not see.
  void check_noncoherent_read(const Accessor& accessor, Region& region, std::size_t offset,
                              std::size_t bytes, CodeSite site, LogicalTime launch_time);

  // A plain load is no race if the thread's next step is a compare-and-swap that expects its value.
  // So its races with strong writes are deferred until that step.
  bool has_deferred_races() const { return !deferred_races_.empty(); }
  /// Call before the running thread's next step. Does nothing while they are held.
  void report_deferred_races();
  void hold_deferred_races(bool is_held) { holds_deferred_races_ = is_held; }
  /// Forgets the thread's plain load of the bytes, and its deferred races.
  void discard_plain_load(ThreadId thread, const BlockClocks& block, ReadLog& log, Region& region,
                          std::size_t offset, std::size_t bytes);

  /// Call before a thread of the log's block releases.
  void flush_for(ReadLog& log, const Actor& releaser) {
    if (!log.get_entries().empty()) flush_subsumed_by(log, releaser);
  }
  /// Call before lanes of the log's block complete a warp barrier.
  void flush(ReadLog& log);
  /// Resets the region's shadow to the state of memory that has not been accessed.
  void clear(Region& region);

 private:
  static constexpr std::size_t kMaxLogEntries = 1 << 20;

  /// The access that is being checked against each cell that it covers.
  struct AccessContext {
    const Actor& actor;
    ReadLog& log;
    Region& region;
    Access access;
    bool writes;
    bool reads = false;  // as a strong access
    const VisibleWrite* stale = nullptr;
    std::uint64_t serial = 0;
    bool is_scalar_load = false;
    std::size_t offset = 0;  // of the cell
    std::size_t bytes = 0;   // of the whole access
    /// The last read and write that were found to happen before it. Adjacent cells often repeat
    /// them.
    std::array<Epoch, 2> known{};
  };

  [[gnu::always_inline]] bool is_trivially_ordered(const Access& earlier, ThreadId thread,
                                                   const BlockClocks& block) const {
    return earlier.time < causality_.get_global_watermark() ||
           (block.contains(earlier.thread) &&
            (earlier.time < block.barrier || earlier.thread == thread));
  }

  static bool has_logged_peers(const Access& read, const BlockClocks& block) {
    return (read.bits & Access::kLogged) && block.contains(read.thread) &&
           read.time >= block.barrier;
  }

  [[gnu::always_inline]] bool try_record_read(Cell& cell, Access read, const BlockClocks& block,
                                              ReadLog& log) const {
    const Access last = cell.read;
    if (!block.contains(last.thread)) {
      if (last.time >= causality_.get_global_watermark())
        return is_never_released(last, *block.grid);
    } else if (last.time >= block.barrier) {
      if (last.thread == read.thread) {
        read.bits |= last.bits & Access::kLogged;
      } else {
        if (log.is_full()) return false;
        log.add(cell, last);
        read.bits |= Access::kLogged;
      }
    }
    cell.read = read;
    return true;
  }

  /// Only the end of its grid can follow such a read, so it subsumes the reads of the whole grid.
  static bool is_never_released(const Access& read, const GridClocks& grid) {
    return grid.contains(read.thread) &&
           read.time >= grid.last_release_times[grid.get_block_index(read.thread)];
  }

  template <class Function>
  void for_each_cell(AccessContext& current, std::size_t offset, std::size_t bytes,
                     Function function);
  void check_plain_read(AccessContext& current, Cell& cell);
  void check_plain_write(AccessContext& current, Cell& cell);
  void check_strong_read(AccessContext& current, Cell& cell);
  void check_strong_write(AccessContext& current, Cell& cell);
  bool try_strong_write(const AccessContext& current, Cell& cell) const;
  void check_writes(AccessContext& current, Cell& cell);
  void check_reads(AccessContext& current, Cell& cell);
  void check_pair(AccessContext& current, const Access& earlier, bool earlier_writes);
  bool happens_before(const StrongWrite& write, const AccessSet& set, const Actor& actor) const;
  bool precedes_all_future_accesses(const Access& access, const AccessContext& current) const;

  // In access_sets.cpp.
  AccessSet* find_access_set(const Cell& cell) {
    return cell.write.bits & Access::kHasAccessSet ? &access_sets_[cell.write.thread] : nullptr;
  }
  AccessSet& inflate_cell(Cell& cell);
  std::array<Cell, 4>& split_cell(Cell& cell);
  void release_cell_storage(Cell& cell);
  void flush_subsumed_by(ReadLog& log, const Actor& releaser);
  void move_to_access_set(const ReadLog::Entry& entry);
  void deflate_if_ordered(Cell& cell);
  void add_read(AccessSet& set, AccessList<Access>& reads, Access read, const Actor* reader);
  void add_write(AccessSet& set, const AccessContext& current);
  StrongWrite* find_observed(AccessSet& set, const AccessContext& current) const;
  void observe_update_chain(AccessSet& set, const AccessContext& current) const;
  void add_observer(StrongWrite& write, const Actor& reader) const;

  const Causality& causality_;
  Listener* listener_;
  std::vector<Race> deferred_races_;
  bool holds_deferred_races_ = false;
  std::uint64_t inflation_count_ = 1;
  std::deque<AccessSet> access_sets_;
  ByteCells byte_cells_;
  std::vector<std::uint32_t> free_access_sets_;
  std::vector<std::uint32_t> free_byte_cells_;
};

}  // namespace ring::sim
