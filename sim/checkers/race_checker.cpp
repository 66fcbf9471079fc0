// The rules: which earlier accesses must happen before an access, and which of them it subsumes.
#include "sim/checkers/race_checker.hpp"

#include <algorithm>
#include <utility>

#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

/// Over PCIe, a device's read-modify-write is not atomic against the host's writes.
bool conflicts_over_pcie(const Access& a, bool a_writes, const Access& b) {
  return is_host_thread(a.thread) && a_writes && !is_host_thread(b.thread) && b.is_update();
}

bool is_morally_strong(const Access& earlier, bool earlier_writes, const Access& later,
                       bool later_writes, const Actor& actor, const Region& region) {
  return std::min(earlier.get_scope(), later.get_scope()) >=
             Causality::get_common_scope(actor, earlier.thread) &&
         earlier.get_bytes() == later.get_bytes() &&
         (region.is_managed || (!conflicts_over_pcie(earlier, earlier_writes, later) &&
                                !conflicts_over_pcie(later, later_writes, earlier)));
}

/// Whether the summary shows every entry to be morally strong with `access`.
template <class Entry>
bool are_all_morally_strong(const AccessList<Entry>& others, const Access& access,
                            const Region& region) {
  if (others.entries.empty()) return true;
  const bool host = others.has_host || is_host_thread(access.thread);
  const Scope required_scope = host                                  ? Scope::system
                               : region.kind == Region::Kind::shared ? Scope::block
                                                                     : Scope::device;
  return std::min(others.min_scope, access.get_scope()) >= required_scope &&
         others.size_mask == access.get_bytes() &&
         !(host && (others.has_update || access.is_update()));
}

bool is_written(const Cell& cell) { return cell.write.time != 0; }

}  // namespace

template <class Function>
void RaceChecker::for_each_cell(AccessContext& current, std::size_t offset, std::size_t bytes,
                                Function function) {
  RINGSIM_ASSERT(offset + bytes <= current.region.bytes && current.region.shadowed_byte_count != 0);
  current.bytes = bytes;
  for (const std::size_t end = offset + bytes; offset < end;) {
    Cell& word = current.region.cells[offset / 4];
    current.offset = offset;
    if (offset % 4 == 0 && end - offset >= 4 && !(word.write.bits & Access::kSplit)) {
      function(word);
      offset += 4;
    } else {
      function(word.write.bits & Access::kSplit ? byte_cells_[word.write.thread][offset % 4]
                                                : split_cell(word)[offset % 4]);
      ++offset;
    }
  }
}

void RaceChecker::read(const Accessor& accessor, Region& region, std::size_t offset,
                       std::size_t bytes, CodeSite site, bool is_scalar) {
  AccessContext current{accessor.actor,
                        *accessor.log,
                        region,
                        {accessor.actor.id, causality_.get_time(), Access::encode_plain(site)},
                        false};
  current.is_scalar_load = is_scalar;
  bool is_any_written = false, is_all_written = true;
  for_each_cell(current, offset, bytes, [&](Cell& cell) {
    is_any_written |= is_written(cell);
    is_all_written &= is_written(cell);
    if (!try_read(region, cell, accessor.actor.id, *accessor.actor.block, *accessor.log, site))
      check_plain_read(current, cell);
  });
  if (region.is_initialized || is_all_written) return;
  if (is_scalar && !is_any_written) {
    listener_->on_uninitialized_read(region, offset, bytes, current.access);
  } else {
    listener_->on_uninitialized_copy(region, offset, bytes, current.access);
  }
}

void RaceChecker::check_noncoherent_read(const Accessor& accessor, Region& region,
                                         std::size_t offset, std::size_t bytes, CodeSite site,
                                         LogicalTime launch_time) {
  AccessContext current{accessor.actor,
                        *accessor.log,
                        region,
                        {accessor.actor.id, causality_.get_time(), Access::encode_plain(site)},
                        false};
  for_each_cell(current, offset, bytes, [&](Cell& cell) {
    if (cell.write.time < launch_time) return;
    Access write = cell.write;
    if (const AccessSet* set = find_access_set(cell)) {
      write = set->plain_write;
      for (const Access& strong_write : set->strong_writes.entries)
        if (strong_write.time >= write.time) write = strong_write;
    }
    if (write.time >= launch_time)
      listener_->on_race(
          {&region, current.offset, write, current.access, true, false, bytes, true});
  });
}

void RaceChecker::report_deferred_races() {
  if (holds_deferred_races_) return;
  for (const Race& race : std::exchange(deferred_races_, {})) listener_->on_race(race);
}

void RaceChecker::discard_plain_load(ThreadId thread, const BlockClocks& block, ReadLog& log,
                                     Region& region, std::size_t offset, std::size_t bytes) {
  std::erase_if(deferred_races_, [&](const Race& race) {
    return race.region == &region && race.offset - offset < bytes && race.later_bytes == bytes;
  });
  for (std::size_t byte = offset; byte < offset + bytes;) {
    Cell& word = region.cells[byte / 4];
    Cell* const parts = find_byte_cells(word);
    Cell& cell = parts ? parts[byte % 4] : word;
    byte += parts ? 1 : 4;
    if (cell.read.thread != thread) continue;
    if (has_logged_peers(cell.read, block)) flush(log);
    cell.read = {};
  }
}

void RaceChecker::write(const Accessor& accessor, Region& region, std::size_t offset,
                        std::size_t bytes, CodeSite site) {
  AccessContext current{accessor.actor,
                        *accessor.log,
                        region,
                        {accessor.actor.id, causality_.get_time(), Access::encode_plain(site)},
                        true};
  for_each_cell(current, offset, bytes, [&](Cell& cell) {
    if (!try_write(cell, accessor.actor.id, *accessor.actor.block, site))
      check_plain_write(current, cell);
  });
}

void RaceChecker::probe(const Accessor& accessor, Region& region, std::size_t offset,
                        std::size_t bytes, bool is_write, CodeSite site, Listener& listener) {
  AccessContext current{accessor.actor,
                        *accessor.log,
                        region,
                        {accessor.actor.id, causality_.get_time(), Access::encode_plain(site)},
                        is_write};
  Listener& previous = set_listener(listener);
  bool is_initialized = region.is_initialized || is_write;
  for_each_cell(current, offset, bytes, [&](Cell& cell) {
    is_initialized |= is_written(cell);
    check_writes(current, cell);
    if (is_write) check_reads(current, cell);
  });
  if (!is_initialized) listener.on_uninitialized_read(region, offset, bytes, current.access);
  set_listener(previous);
}

void RaceChecker::strong(const StrongAccess& access, ReadLog& log, Strong kind,
                         const VisibleWrite* stale, std::uint64_t serial) {
  Region& region = *access.region;
  const std::size_t offset = region.get_offset(access.address);
  const bool update = kind == Strong::exchange || kind == Strong::update;
  AccessContext current{access.actor,
                        log,
                        region,
                        {access.actor.id, causality_.get_time(),
                         Access::encode_strong(access.site, access.mode, update)},
                        kind != Strong::load,
                        kind != Strong::store,
                        stale,
                        serial};
  // An exchange is often used as a store, with its result discarded.
  bool is_initialized = region.is_initialized || kind == Strong::store || kind == Strong::exchange;
  for_each_cell(current, offset, access.mode.bytes, [&](Cell& cell) {
    is_initialized |= is_written(cell);
    if (!current.access.is_strong())
      return current.writes ? check_plain_write(current, cell) : check_plain_read(current, cell);
    if (!current.writes) return check_strong_read(current, cell);
    if (!try_strong_write(current, cell)) check_strong_write(current, cell);
  });
  if (!is_initialized)
    listener_->on_uninitialized_read(region, offset, current.bytes, current.access);
}

void RaceChecker::check_plain_read(AccessContext& current, Cell& cell) {
  check_writes(current, cell);
  if (current.log.get_entries().size() >= kMaxLogEntries) flush(current.log);
  if (current.log.is_full()) current.log.grow();
  if (try_record_read(cell, current.access, *current.actor.block, current.log)) return;
  if (!causality_.happens_before(cell.read.get_epoch(), current.actor)) {
    AccessSet& set = inflate_cell(cell);
    add_read(set, set.plain_reads, cell.read, &current.actor);
  }
  cell.read = current.access;
}

void RaceChecker::check_plain_write(AccessContext& current, Cell& cell) {
  check_writes(current, cell);
  check_reads(current, cell);
  release_cell_storage(cell);
  cell = {current.access, {}};
}

void RaceChecker::check_strong_read(AccessContext& current, Cell& cell) {
  deflate_if_ordered(cell);
  AccessSet& set = inflate_cell(cell);
  check_writes(current, cell);
  if (StrongWrite* write = find_observed(set, current)) add_observer(*write, current.actor);
  if (current.stale && current.stale->write) observe_update_chain(set, current);
  add_read(set, set.strong_reads, current.access, &current.actor);
}

void RaceChecker::check_strong_write(AccessContext& current, Cell& cell) {
  check_writes(current, cell);
  check_reads(current, cell);
  add_write(inflate_cell(cell), current);
  cell.write.time = current.access.time;
}

/// Whether `access` happens before every future access to the region.
bool RaceChecker::precedes_all_future_accesses(const Access& access,
                                               const AccessContext& current) const {
  return access.time < causality_.get_global_watermark() ||
         (current.region.kind == Region::Kind::shared &&
          access.time < current.actor.block->barrier);
}

/// A counter or a histogram bin needs no AccessSet: each update subsumes the one that it observed.
bool RaceChecker::try_strong_write(const AccessContext& current, Cell& cell) const {
  if ((cell.write.bits & Access::kHasAccessSet) ||
      !precedes_all_future_accesses(cell.read, current))
    return false;
  const bool continues = current.reads && current.actor.block->contains(cell.write.thread) &&
                         ((cell.write.bits ^ current.access.bits) & Access::kKindBits) == 0;
  if (!continues && !precedes_all_future_accesses(cell.write, current)) return false;
  cell = {current.access, {}};
  return true;
}

void RaceChecker::check_pair(AccessContext& current, const Access& earlier, bool earlier_writes) {
  Epoch& known = current.known[earlier_writes];
  if (earlier.thread == known.thread && earlier.time <= known.time) return;
  if (causality_.happens_before(earlier.get_epoch(), current.actor)) {
    known = earlier.get_epoch();
    return;
  }
  if (is_morally_strong(earlier, earlier_writes, current.access, current.writes, current.actor,
                        current.region))
    return;
  const Race race{&current.region, current.offset, earlier,      current.access,
                  earlier_writes,  current.writes, current.bytes};
  constexpr std::size_t kMaxDeferredRaces = 256;
  if (current.is_scalar_load && earlier.is_strong() && deferred_races_.size() < kMaxDeferredRaces) {
    // Further writes at the same site would give the same finding.
    if (!std::ranges::any_of(deferred_races_, [&](const Race& other) {
          return other.region == race.region && other.offset == race.offset &&
                 other.earlier.get_site() == earlier.get_site() &&
                 other.later.get_site() == race.later.get_site();
        }))
      deferred_races_.push_back(race);
  } else {
    listener_->on_race(race);
  }
}

bool RaceChecker::happens_before(const StrongWrite& write, const AccessSet& set,
                                 const Actor& actor) const {
  const auto is_ordered = [&](Epoch epoch) { return causality_.happens_before(epoch, actor); };
  if (is_ordered(write.get_epoch()) ||
      std::any_of(write.observer_epochs.rbegin(), write.observer_epochs.rend(), is_ordered))
    return true;
  return write.successor_id != 0 &&
         std::ranges::any_of(set.strong_writes.entries, [&](const StrongWrite& other) {
           return other.id == write.successor_id && happens_before(other, set, actor);
         });
}

void RaceChecker::check_writes(AccessContext& current, Cell& cell) {
  if (!current.access.is_strong() || current.writes) deflate_if_ordered(cell);
  AccessSet* set = find_access_set(cell);
  if (!set) return check_pair(current, cell.write, true);
  check_pair(current, set->plain_write, true);
  if (are_all_morally_strong(set->strong_writes, current.access, current.region)) return;
  std::erase_if(set->strong_writes.entries,
                [&](const Access& write) { return precedes_all_future_accesses(write, current); });
  for (const StrongWrite& write : set->strong_writes.entries)
    if (!happens_before(write, *set, current.actor)) check_pair(current, write, true);
}

void RaceChecker::check_reads(AccessContext& current, Cell& cell) {
  const auto subsumes_logged_reads = [&](const Access& read) {
    return has_logged_peers(read, *current.actor.block);
  };
  const AccessSet* before = find_access_set(cell);
  if (subsumes_logged_reads(cell.read) ||
      (before && std::ranges::any_of(before->plain_reads.entries, subsumes_logged_reads)))
    flush(current.log);

  check_pair(current, cell.read, false);
  AccessSet* set = find_access_set(cell);
  if (!set) return;
  for (AccessList<Access>* reads : {&set->plain_reads, &set->strong_reads}) {
    if (are_all_morally_strong(*reads, current.access, current.region)) continue;
    std::erase_if(reads->entries,
                  [&](const Access& read) { return precedes_all_future_accesses(read, current); });
    for (const Access& read : reads->entries) check_pair(current, read, false);
  }
}

}  // namespace ring::sim
