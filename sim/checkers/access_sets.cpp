// The race checker's inflated shadow state, for words that need more than one cell.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "sim/checkers/race_checker.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kEagerPruningSize = 16;

template <class Pool>
std::uint32_t allocate_index(Pool& pool, std::vector<std::uint32_t>& free_indices) {
  if (free_indices.empty()) {
    pool.emplace_back();
    return pool.size() - 1;
  }
  const std::uint32_t index = free_indices.back();
  free_indices.pop_back();
  return index;
}

template <class Entry>
void update_summary(AccessList<Entry>& list, const Access& access) {
  list.min_scope = std::min(list.min_scope, access.get_scope());
  list.size_mask |= access.get_bytes();
  list.has_host |= is_host_thread(access.thread);
  list.has_update |= access.is_update();
}

/// A list is pruned each time that it doubles, so pruning has constant amortized cost.
bool needs_pruning(std::size_t size, std::size_t pruned_size) {
  return size >= 2 * pruned_size + 4;
}

template <class Entry, class Key>
void erase_duplicates(std::vector<Entry>& sorted, Key key) {
  const auto same = [&](const Entry& a, const Entry& b) { return key(a) == key(b); };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same), sorted.end());
}

bool has_same_scope_and_size(const Access& a, const Access& b) {
  return ((a.bits ^ b.bits) & (Access::kScopeBits | Access::kSizeBits)) == 0;
}

/// Whether every access that is not morally strong with `earlier` is not with `later` either.
/// Strong accesses of different blocks differ, because a third access may have block scope.
bool has_same_conflicts(const Access& earlier, const Access& later, const Actor& actor) {
  return has_same_scope_and_size(earlier, later) &&
         (!earlier.is_strong() || actor.block->contains(earlier.thread));
}

void record_observer(StrongWrite& write, Epoch read) {
  auto& observer_epochs = write.observer_epochs;
  if (!observer_epochs.empty() && observer_epochs.back().thread == read.thread &&
      observer_epochs.back().time <= read.time)
    return;
  if (needs_pruning(observer_epochs.size() / 16, write.pruned_size / 16)) {
    // Each thread's earliest read subsumes its later ones.
    std::ranges::sort(observer_epochs, {},
                      [](Epoch epoch) { return std::pair(epoch.thread, epoch.time); });
    erase_duplicates(observer_epochs, [](Epoch epoch) { return epoch.thread; });
    write.pruned_size = observer_epochs.size();
  }
  observer_epochs.push_back(read);
}

/// `removed` is about to be erased. The writes that it observed must still happen before all that
/// it happened before.
void transfer_observers(std::span<StrongWrite> older, const StrongWrite& removed,
                        std::uint32_t successor) {
  for (StrongWrite& write : older.last(std::min(older.size(), kEagerPruningSize))) {
    if (write.successor_id != removed.id) continue;
    write.successor_id = successor;
    record_observer(write, removed.get_epoch());
    for (const Epoch observer : removed.observer_epochs) record_observer(write, observer);
  }
}

void remove_write(std::vector<StrongWrite>& writes, std::size_t index, std::uint32_t successor) {
  transfer_observers(std::span(writes).first(index), writes[index], successor);
  writes.erase(writes.begin() + index);
}

}  // namespace

AccessSet& RaceChecker::inflate_cell(Cell& cell) {
  RINGSIM_ASSERT(!(cell.write.bits & Access::kSplit));
  if (AccessSet* set = find_access_set(cell)) return *set;
  const std::uint32_t index = allocate_index(access_sets_, free_access_sets_);
  AccessSet& set = access_sets_[index];
  set.last_access_time = causality_.get_time();
  set.plain_write = cell.write.is_strong() ? Access{} : cell.write;
  if (cell.write.is_strong()) {
    set.strong_writes.entries.push_back({cell.write, {}, 0, ++set.last_write_id});
    update_summary(set.strong_writes, cell.write);
  }
  cell.write = {index, cell.write.time, Access::kHasAccessSet};  // a nonzero time means initialized
  ++inflation_count_;
  return set;
}

std::array<Cell, 4>& RaceChecker::split_cell(Cell& cell) {
  RINGSIM_ASSERT(!(cell.write.bits & Access::kSplit));
  const std::uint32_t index = allocate_index(byte_cells_, free_byte_cells_);
  std::array<Cell, 4>& bytes = byte_cells_[index];
  bytes.fill(cell);
  if (const AccessSet* set = find_access_set(cell)) {
    for (Cell& byte : std::span(bytes).subspan(1)) {
      byte.write.thread = allocate_index(access_sets_, free_access_sets_);
      access_sets_[byte.write.thread] = *set;
    }
  }
  cell = {{index, 0, Access::kSplit}, {}};
  ++inflation_count_;
  return bytes;
}

/// Frees the cell's AccessSet or byte cells. The caller then overwrites Cell::write.
void RaceChecker::release_cell_storage(Cell& cell) {
  if (AccessSet* set = find_access_set(cell)) {
    set->plain_reads.clear();
    set->strong_reads.clear();
    set->strong_writes.clear();
    free_access_sets_.push_back(cell.write.thread);
  } else if (cell.write.bits & Access::kSplit) {
    for (Cell& byte : byte_cells_[cell.write.thread]) release_cell_storage(byte);
    free_byte_cells_.push_back(cell.write.thread);
  }
}

void RaceChecker::deflate_if_ordered(Cell& cell) {
  const AccessSet* set = find_access_set(cell);
  if (!set || set->last_access_time >= causality_.get_global_watermark()) return;
  release_cell_storage(cell);
  cell.write = {kHost, cell.write.time, 0};
}

void RaceChecker::clear(Region& region) {
  const std::span cells(region.cells, (region.bytes + 3) / 4);
  const std::uint64_t previous_generation =
      std::exchange(region.shadow_generation, inflation_count_);
  if (previous_generation != 0 && previous_generation != inflation_count_)
    for (Cell& cell : cells) release_cell_storage(cell);
  std::memset(static_cast<void*>(cells.data()), 0, cells.size_bytes());
}

void RaceChecker::move_to_access_set(const ReadLog::Entry& entry) {
  const auto& [cell, read] = entry;
  const bool is_split = cell->write.bits & Access::kSplit;
  for (Cell& part :
       is_split ? std::span<Cell>(byte_cells_[cell->write.thread]) : std::span(cell, 1)) {
    AccessSet& set = inflate_cell(part);
    add_read(set, set.plain_reads, {read.thread, read.time, read.bits & ~Access::kLogged}, nullptr);
  }
}

void RaceChecker::flush(ReadLog& log) {
  for (const ReadLog::Entry& entry : log.get_entries()) move_to_access_set(entry);
  log.clear();
}

/// A release covers only its own thread's reads, so entries that other threads' reads subsume can
/// stay. That takes a pass over the log, which is worthwhile only if few threads release.
void RaceChecker::flush_subsumed_by(ReadLog& log, const Actor& releaser) {
  constexpr unsigned kMaxPasses = 4;
  if (log.get_pass_count() >= kMaxPasses) return flush(log);
  log.retain_if([&](const ReadLog::Entry& entry) {
    const Access& last = entry.cell->read;
    const bool is_retained = last.thread != releaser.id && has_logged_peers(last, *releaser.block);
    if (!is_retained) move_to_access_set(entry);
    return is_retained;
  });
}

/// `reader`, if not null, has just made an access of the same kind as `read`, which subsumes the
/// reads that happen before it.
void RaceChecker::add_read(AccessSet& set, AccessList<Access>& reads, Access read,
                           const Actor* reader) {
  set.last_access_time = causality_.get_time();
  auto& entries = reads.entries;
  const auto identity = [](const Access& a) {
    return std::pair(a.thread, a.bits & (Access::kKindBits | Access::kLogged));
  };
  if (!entries.empty() && identity(entries.back()) == identity(read) &&
      entries.back().time <= read.time) {
    entries.back() = read;
    return;
  }
  if (needs_pruning(entries.size(), reads.pruned_size)) {
    std::erase_if(entries, [&](const Access& earlier) {
      return earlier.time < causality_.get_global_watermark() ||
             (reader && has_same_conflicts(earlier, read, *reader) &&
              !has_logged_peers(earlier, *reader->block) &&
              causality_.happens_before(earlier.get_epoch(), *reader));
    });
    std::ranges::sort(entries, std::greater{},
                      [&](const Access& a) { return std::pair(identity(a), a.time); });
    erase_duplicates(entries, identity);
    reads.pruned_size = entries.size();
  }
  entries.push_back(read);
  update_summary(reads, read);
}

StrongWrite* RaceChecker::find_observed(AccessSet& set, const AccessContext& current) const {
  auto& writes = set.strong_writes.entries;
  if (!current.reads || (current.stale && !current.stale->write)) return nullptr;
  // A read returns one of the last few writes, unless a later write has subsumed that.
  const auto oldest =
      writes.rbegin() + std::min<std::ptrdiff_t>(writes.size(), StoreHistory::kMaxVisibleWrites);
  const auto found = std::find_if(writes.rbegin(), oldest, [&](const StrongWrite& write) {
    if (!current.stale) return true;
    const Write& observed_write = *current.stale->write;
    return write.serial == observed_write.serial ||
           (write.serial == 0 && write.thread == observed_write.epoch.thread &&
            write.time == observed_write.epoch.time);
  });
  if (found == oldest || found->get_bytes() != current.access.get_bytes()) return nullptr;
  const Scope required_scope = Causality::get_common_scope(current.actor, found->thread);
  return std::min(found->get_scope(), current.access.get_scope()) >= required_scope ? &*found
                                                                                    : nullptr;
}

void RaceChecker::add_observer(StrongWrite& write, const Actor& reader) const {
  if (!causality_.happens_before(write.get_epoch(), reader))
    record_observer(write, {reader.id, causality_.get_time()});
}

/// The write that a stale read returned may have been subsumed, so the read is recorded as an
/// observer of the earlier updates in its chain.
void RaceChecker::observe_update_chain(AccessSet& set, const AccessContext& current) const {
  const Write& observed_write = *current.stale->write;
  if (std::min(observed_write.mode.scope, current.access.get_scope()) <
      Causality::get_common_scope(current.actor, observed_write.epoch.thread))
    return;
  const std::span writes(set.strong_writes.entries);
  for (StrongWrite& write : writes.last(std::min(writes.size(), kEagerPruningSize))) {
    const bool in_chain =
        write.serial != 0
            ? write.serial >= observed_write.origin.serial && write.serial < observed_write.serial
            : write.time >= observed_write.origin.time && write.time <= observed_write.epoch.time &&
                  observed_write.origin.serial != observed_write.serial;
    if (write.successor_id != 0 && in_chain) add_observer(write, current.actor);
  }
}

void RaceChecker::add_write(AccessSet& set, const AccessContext& current) {
  set.last_access_time = causality_.get_time();
  auto& writes = set.strong_writes.entries;
  const bool is_mapped = current.region.kind == Region::Kind::mapped;
  const auto is_subsumed = [&](const Access& earlier) {
    const bool differs_over_pcie = is_mapped && earlier.is_update() && !current.access.is_update();
    return has_same_conflicts(earlier, current.access, current.actor) && !differs_over_pcie;
  };

  StrongWrite write{current.access, {}, 0, ++set.last_write_id, 0, current.serial};
  if (StrongWrite* observed = find_observed(set, current)) {
    const std::size_t index = observed - writes.data();
    if (is_subsumed(*observed)) {
      remove_write(writes, index, write.id);
    } else {
      observed->successor_id = write.id;
      // In a chain of updates of one kind, the last ones of two blocks subsume all the others.
      if (index > 0 && writes[index - 1].successor_id == observed->id && !is_mapped &&
          has_same_scope_and_size(writes[index - 1], *observed) &&
          has_same_scope_and_size(*observed, write))
        remove_write(writes, index - 1, observed->id);
    }
  }
  if (writes.size() <= kEagerPruningSize ||
      needs_pruning(writes.size(), set.strong_writes.pruned_size)) {
    std::size_t kept = 0;
    for (StrongWrite& earlier : writes) {
      if (is_subsumed(earlier) && causality_.happens_before(earlier.get_epoch(), current.actor)) {
        transfer_observers(std::span(writes).first(kept), earlier, write.id);
      } else if (&writes[kept++] != &earlier) {
        writes[kept - 1] = std::move(earlier);
      }
    }
    writes.resize(kept);
    set.strong_writes.pruned_size = kept;
  }
  writes.push_back(std::move(write));
  update_summary(set.strong_writes, current.access);
}

}  // namespace ring::sim
