// The race checker's shadow state for each word of memory.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <span>
#include <vector>

#include "sim/state/address_space.hpp"
#include "sim/state/epoch.hpp"

namespace ring::sim {

struct Access {
  // The low byte of `bits`. The code site takes the rest.
  static constexpr std::uint32_t kScopeBits = 3;  // Scope::thread means a plain access
  static constexpr std::uint32_t kSizeBits = 3 << 2;
  static constexpr std::uint32_t kUpdate = 1 << 4;  // a read-modify-write
  static constexpr std::uint32_t kLogged = 1 << 5;  // a read that displaced others into the log
  static constexpr std::uint32_t kHasAccessSet =
      1 << 6;                                      // in Cell::write: `thread` indexes an AccessSet
  static constexpr std::uint32_t kSplit = 1 << 7;  // in Cell::write: it indexes four byte cells
  static constexpr std::uint32_t kKindBits = kScopeBits | kSizeBits | kUpdate;
  static constexpr std::uint32_t kInflated = kHasAccessSet | kSplit;

  static std::uint32_t encode_plain(CodeSite site) { return site << 8; }
  static std::uint32_t encode_strong(CodeSite site, abi::Mode mode, bool update) {
    return site << 8 | static_cast<unsigned>(mode.scope) |
           std::countr_zero(unsigned{mode.bytes}) << 2 | (update ? kUpdate : 0);
  }

  Epoch get_epoch() const { return {thread, time}; }
  CodeSite get_site() const { return bits >> 8; }
  Scope get_scope() const { return static_cast<Scope>(bits & kScopeBits); }
  unsigned get_bytes() const { return 1U << ((bits & kSizeBits) >> 2); }
  bool is_strong() const { return (bits & kScopeBits) != 0; }
  bool is_update() const { return (bits & kUpdate) != 0; }

  ThreadId thread = 0;
  LogicalTime time = 0;
  std::uint32_t bits = 0;
};

/// All zeros means that the word has not been accessed.
struct Cell {
  Access write;  // the last write
  Access read;   // the last plain read since that write
};
static_assert(sizeof(Cell) == kShadowBytesPerWord);

struct StrongWrite : Access {
  /// The reads that observed it. It happens before all that follows one of them.
  std::vector<Epoch> observer_epochs;
  std::size_t pruned_size = 0;
  std::uint32_t id = 0;  // unique within its AccessSet
  /// The id of an update that observed it but does not subsume it, or 0. It happens before all
  /// that the successor happens before.
  std::uint32_t successor_id = 0;
  std::uint64_t serial = 0;  // in the history, if known
};

/// Accesses that no later access subsumes.
template <class Entry>
struct AccessList {
  void clear() {
    entries.clear();
    pruned_size = 0;
    min_scope = Scope::system;
    size_mask = 0;
    has_host = has_update = false;
  }

  std::vector<Entry> entries;
  std::size_t pruned_size = 0;  // after the last pruning
  // A summary, which often shows that none of the entries can race with a strong access.
  Scope min_scope = Scope::system;
  std::uint8_t size_mask = 0;
  bool has_host = false;
  bool has_update = false;
};

/// The inflated shadow state of a word with several unordered readers, or with strong accesses.
struct AccessSet {
  Access plain_write;
  LogicalTime last_access_time = 0;
  std::uint32_t last_write_id = 0;
  AccessList<Access> plain_reads;
  AccessList<Access> strong_reads;
  AccessList<StrongWrite> strong_writes;
};

/// The reads since a block's last barrier that a later read of the same word displaced from its
/// cell.
///
/// Until the later read's thread releases, no access can follow that read without following these
/// too. So it subsumes them, and the next barrier discards them. A release moves them to
/// AccessSets.
class ReadLog {
 public:
  struct Entry {
    Cell* cell = nullptr;
    Access read;
  };

  bool is_full() const { return next_ == end_; }
  void add(Cell& cell, const Access& read) { *next_++ = {&cell, read}; }
  std::span<const Entry> get_entries() const { return {storage_.data(), next_}; }
  void clear() {
    next_ = storage_.data();
    pass_count_ = 0;
  }
  template <class Predicate>
  void retain_if(Predicate is_retained) {
    next_ = std::remove_if(storage_.data(), next_, std::not_fn(is_retained));
    ++pass_count_;
  }
  unsigned get_pass_count() const { return pass_count_; }
  void grow() {
    const std::size_t size = get_entries().size();
    storage_.resize(2 * size + 64);
    next_ = storage_.data() + size;
    end_ = storage_.data() + storage_.size();
  }

 private:
  Entry* next_ = nullptr;
  Entry* end_ = nullptr;
  std::vector<Entry> storage_;
  unsigned pass_count_ = 0;  // calls of retain_if since the last clear
};

}  // namespace ring::sim
