// The recent strong writes, from which a strong read takes its value and the clocks it may acquire.
//
// Write::previous links each location's writes in coherence order, and memory holds the value of
// the latest. A stale read is never required, so old writes are evicted. The exception is a
// location's latest write while it has a release.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "sim/memory_model/causality.hpp"
#include "sim/state/address_space.hpp"

namespace ring::sim {

/// An atomic or volatile access.
struct StrongAccess {
  Actor actor;
  Region* region = nullptr;
  std::byte* address = nullptr;
  abi::Mode mode{};
  CodeSite site = 0;
};

struct Write {
  /// Whether a read that takes this write's value is morally strong with it.
  bool is_observed_by(const StrongAccess& read) const {
    return std::min(mode.scope, read.mode.scope) >=
           Causality::get_common_scope(read.actor, epoch.thread);
  }

  const std::byte* address = nullptr;
  Word value = 0;
  Word overwritten = 0;
  Epoch epoch;
  std::uint64_t serial = 0;    // counts the run's strong writes from 1
  std::uint64_t previous = 0;  // the serial of the write that this one replaced, if that is known
  /// The first write of the chain of read-modify-writes that ends in this one.
  struct Origin {
    std::uint64_t serial = 0;
    LogicalTime time = 0;
  } origin;
  CodeSite site = 0;
  abi::Mode mode{};
  /// Its first readers. Once there are more, it hides older writes from every thread.
  unsigned reader_count = 0;
  std::array<Epoch, 2> readers;
  Release release;
};

/// A value that a read may return.
struct VisibleWrite {
  Word value = 0;
  Write* write = nullptr;  // null for the value from before the oldest recorded write
};

class StoreHistory {
 public:
  static constexpr std::size_t kWindowSize = 512;
  static constexpr unsigned kMaxVisibleWrites = 5;
  using VisibleWrites = std::array<VisibleWrite, kMaxVisibleWrites>;

  explicit StoreHistory(const Causality& causality);
  ~StoreHistory();

  /// The write whose value the location holds, or null if it was plain or is evicted.
  [[gnu::always_inline]] Write* find_latest(const StrongAccess& access, Word value) {
    Write* write = &window_[get_hint(*access.region, access.address) % kWindowSize];
    if (write->address != access.address)
      write = retained_releases_.empty() ? nullptr : find_retained(access.address);
    const bool is_current = write && write->value == value &&
                            write->mode.bytes == access.mode.bytes &&
                            (access.region->kind == Region::Kind::shared
                                 ? access.actor.block->contains(write->epoch.thread)
                                 : write->epoch.time >= access.region->allocation_time);
    return is_current ? write : nullptr;
  }

  const Write* find_latest(const StrongAccess& access, Word value) const {
    return const_cast<StoreHistory*>(this)->find_latest(access, value);
  }

  /// Fills `visible`, latest first, with the writes that coherence and causality allow `reader` to
  /// read. Returns their count.
  unsigned collect_visible_writes(const Actor& reader, Write& latest, VisibleWrites& visible);
  void record_reader(const Actor& reader, Write& write) const;

  /// Records a write with an empty release. Invalidates `replaced`.
  [[gnu::always_inline]] Write& append_write(const StrongAccess& access, Word overwritten,
                                             Word value, const Write* replaced,
                                             bool continues_chain) {
    const Write::Origin origin = continues_chain
                                     ? replaced->origin
                                     : Write::Origin{get_next_serial(), causality_.get_time()};
    const std::uint64_t previous = replaced ? replaced->serial : 0;
    Write& write = window_[++last_serial_ % kWindowSize];
    if (!write.release.empty()) evict_release(write);
    if (!retained_releases_.empty() && previous + kWindowSize <= last_serial_)
      retained_releases_.erase(access.address);
    std::uint16_t& hint = get_hint(*access.region, access.address);
    hint = last_serial_ % kWindowSize;
    hints_[hint] = &hint;
    write.address = access.address;
    write.value = value;
    write.overwritten = overwritten;
    write.epoch = {access.actor.id, causality_.get_time()};
    write.serial = last_serial_;
    write.previous = previous;
    write.origin = origin;
    write.site = access.site;
    write.mode = access.mode;
    write.reader_count = 0;
    return write;
  }

  /// Records a write just before `displaced` in coherence order. Requires survives_next_write for
  /// `displaced` and the writes after it.
  Write& insert_write(const StrongAccess& access, Word value, Write& displaced,
                      bool continues_chain);
  bool survives_next_write(const Write& write) const {
    return write.serial + kWindowSize > get_next_serial();
  }

  /// True after a whole window of writes without a read, in a run without releases, as in a
  /// histogram. Updates then need not be recorded: a later read returns the latest value.
  bool is_write_only() const {
    return !has_releases_ && last_serial_ - serial_at_read_ > kWindowSize;
  }
  void record_read() { serial_at_read_ = last_serial_; }
  void record_release() { has_releases_ = true; }
  void discard_latest(Region& region, const std::byte* address) {
    Write& write = window_[get_hint(region, address) % kWindowSize];
    if (write.address == address) write.address = nullptr;
  }

  std::uint64_t get_next_serial() const { return last_serial_ + 1; }

  const Write* find(std::uint64_t serial) const {
    return const_cast<StoreHistory*>(this)->find(serial);
  }
  Write* find(std::uint64_t serial) {
    Write& write = window_[serial % kWindowSize];
    return serial != 0 && write.serial == serial ? &write : nullptr;
  }

 private:
  static std::uint16_t& get_hint(const Region& region, const std::byte* address) {
    return region.latest_write_hints[region.get_offset(address)];
  }
  bool hides_older_writes(const Write& write, const Actor& reader) const;
  Write* find_retained(const std::byte* address);
  void evict_release(Write& write);

  const Causality& causality_;
  std::uint64_t last_serial_ = 0;
  std::uint64_t serial_at_read_ = 0;
  bool has_releases_ = false;
  std::vector<Write> window_;
  /// Each write's entry in Region::latest_write_hints.
  std::array<const std::uint16_t*, kWindowSize> hints_;
  std::unordered_map<const std::byte*, Write> retained_releases_;
};

}  // namespace ring::sim
